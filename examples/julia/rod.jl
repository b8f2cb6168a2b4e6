# The gradient of a heat solver that is written in Julia, by the conductivity of each face.
#
#   julia --project=path/to/bindings/julia rod.jl
using Ebb

function heat_lost(conductivity)
    u = [1.0; zeros(length(conductivity))]
    flux = similar(conductivity)
    for step in 1:2000
        Ebb.checkpoint_binomial(20)
        @views flux .= conductivity .* (u[2:end] .- u[1:end-1])
        @views u[2:end-1] .+= 0.2 .* (flux[2:end] .- flux[1:end-1])
    end
    return -flux[end]
end

conductivity = 1 .+ 0.5 .* sin.(range(0, 3, 40))
value, gradient = Ebb.value_and_gradient(heat_lost, conductivity)

h = 1e-6
difference = (heat_lost(conductivity .+ h) - heat_lost(conductivity .- h)) / 2h
println("the loss is $value. Its slope is $(sum(gradient)), and by differences $difference")
exit(!isapprox(sum(gradient), difference; rtol = 1e-6))

# The gradient of the solver of diffusion.c, beside that of the same solver in Julia.
using Ebb

function diffuse(conductivity, start, steps)
    u, next = copy(start), copy(start)
    n = size(u, 1)
    for step in 1:steps
        @inbounds for j in 2:n-1, i in 2:n-1
            laplacian = u[i-1, j] + u[i+1, j] + u[i, j-1] + u[i, j+1] - 4 * u[i, j]
            next[i, j] = u[i, j] + 0.1 * conductivity[i, j] * (1 + u[i, j]^2) * laplacian
        end
        u, next = next, u
    end
    return sum(abs2, u)
end

function compare(library, n, steps)
    conductivity, start = 0.2 .+ 0.8 .* rand(n, n), rand(n, n)
    in_c() = Ebb.gradient(library.diffuse, conductivity, start, steps)
    in_julia() = Ebb.gradient(k -> diffuse(k, start, steps), conductivity)
    first_time = @elapsed in_julia()
    in_c() ≈ in_julia() || error("the two gradients differ")
    times = [(@elapsed(in_c()), @elapsed(in_julia())) for _ in 1:15]
    c, julia = minimum(first, times), minimum(last, times)
    println("diffusion: $(round(Int, c * 1e3)) ms in C, and $(round(julia / c; digits = 2)) times ",
            "that in Julia, whose first call takes $(round(first_time; digits = 1)) s")
end

compare(Ebb.load(ARGS[1]), 256, 200)

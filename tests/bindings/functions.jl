# Varied functions, against central differences in both modes. Each has a `step()` in its loops and
# between its stages, which forces a collection on the second pass.
using Ebb, LinearAlgebra, Test

struct Spring
    stiffness::Float64
    ends::NTuple{2,Int}
end

mutable struct Particle
    position::Vector{Float64}
    mass::Float64
    next::Union{Particle,Nothing}
end

const COLLECTING = Ref(false)

"Takes whatever a collection has found dead, and spoils it."
@noinline function step()
    COLLECTING[] || return
    GC.gc(false)
    spoiled = [Particle(fill(NaN, n), NaN, nothing) for n in (1, 2, 4, 5, 6, 36), _ in 1:30]
    return sum(particle -> length(particle.position), spoiled)
end

abstract type Law end
struct Linear <: Law
    k::Float64
end
struct Cubic <: Law end
force(law::Linear, u) = law.k * u
force(::Cubic, u) = u^3

@noinline split_up(x) = (first = x[1] * x[2], rest = x[3:end], count = length(x))
@noinline maybe(u) = u > 0.5 ? u^2 : u > 0.3 ? 1 : nothing
@noinline horner(x, i) = i > length(x) ? 0.0 : x[i] + x[1] * horner(x, i + 1)
const TABLE = [0.3, 0.1, 0.4, 0.1, 0.5, 0.9]
const OUTSIDE, SHELF = Particle([], 0, nothing), [[0.0]]
@noinline put_away(x) = (OUTSIDE.position = x .* x; SHELF[1] = cos.(x); nothing)
@noinline both_powers(x) = (x .^ 2, x .^ 3)

const FUNCTIONS = [
    :elementary => x -> (step(); sin(x[1]) * exp(x[2]) + log(x[3]) / tanh(x[4]) + atan(x[5], x[6])),
    :powers => x -> (step(); x[1]^x[2] + x[3]^-3 + cbrt(x[4]) * hypot(x[5], x[6]) + sinpi(x[1])),
    :reductions => x -> (step(); sum(abs2, x) * prod(x) + maximum(x) - minimum(x)),
    :broadcasts => x -> (y = @. sqrt(x) * TABLE + 2; step(); sum(y .* x' ./ 3)),
    :mutation => function (x)
        for i in 2:length(x)
            x[i] *= x[i-1] + 1
            step()
        end
        return x[end]
    end,
    :growth => function (x)
        list = Float64[]
        for i in 1:200
            push!(list, x[mod1(i, 6)] * (isempty(list) ? 1 : cos(list[end])))
            i % 40 == 0 && step()
        end
        return sum(list) + pop!(list)
    end,
    :temporaries => function (x)
        u = x
        for _ in 1:5
            u = sin.(u) + reverse(u) .* x
            step()
        end
        return sum(u)
    end,
    :structs => function (x)
        springs = [Spring(x[i]^2, (i, i + 1)) for i in 1:5]
        step()
        return sum(s -> s.stiffness * (x[s.ends[1]] - x[s.ends[2]])^2, springs)
    end,
    :references => function (x)
        head = Particle(x[1:2], x[3], nothing)
        for i in 1:3
            head = Particle(head.position .* x[i+3], head.mass + 1, head)
            step()
        end
        total, each = 0.0, head
        while each !== nothing
            total += each.mass * each.position[2]
            each = each.next
        end
        return total
    end,
    :swaps => function (x)
        a, b = Particle(x .^ 2, 1, nothing), Particle(sin.(x), 2, nothing)
        for _ in 1:3
            kept = a.position
            a.position = b.position .* x
            step()
            b.position = kept
        end
        return a.position[2] * b.position[3]
    end,
    :views => function (x)
        window, rows = view(x .* x, 2:5), [x .+ i for i in 1:3]
        nested = (scale = x[1], inner = (view(rows[2] .* 2, 1:4), 3))
        step()
        return sum(window .* nested.inner[1]) * nested.scale + rows[3][6]^2
    end,
    :pointers => function (x)
        y = x .* x
        GC.@preserve y begin
            third = pointer(y, 3)
            step()
            return unsafe_load(third) * x[1]
        end
    end,
    :held_from_outside => function (x)
        put_away(x)
        step()
        return OUTSIDE.position[2] * SHELF[1][3]
    end,
    :returned_roots => x -> (parts = split_up(x); step(); parts.first * parts.rest[2] / parts.count),
    :returned_arrays => x -> (both = both_powers(x); step(); both[1][2] * both[2][3]),
    :tuples => function (x)
        total = 0.0
        for each in (x[1], 2, Float32(0.5), x[2] * x[3])
            total = total * 0.5 + (each isa Float64 ? each^2 : 1.0)
            step()
        end
        return total + sum(map(*, (x[4], x[5]), (x[6], x[1])))
    end,
    :closures => function (x)
        count = Ref(0.0)
        scaled(k) = u -> (count[] += k * u; step(); k * u^2)
        return sum(map(scaled(x[1]), x)) * count[]
    end,
    :unions => x -> sum(u -> (step(); Float64(something(maybe(u), 0.25)) * u), x),
    :boxes => function (x)
        boxes = Any[x[1] * x[2], "text", Linear(x[3])]
        step()
        return (boxes[1]::Float64) * force(boxes[3]::Linear, x[4])
    end,
    :methods => function (x)
        laws = Union{Linear,Cubic}[Linear(x[1]), Cubic(), Linear(x[2])]
        step()
        return sum(force(laws[i], x[i+3]) for i in 1:3)
    end,
    :recursion => x -> (step(); horner(x, 1)),
    :complex => x -> (z = complex(x[1], x[2]); step(); abs(exp(z) * z / complex(x[3], x[4]))),
    :sorting => x -> (y = sort(vec(x .* (1:100)' .^ 0.1)); step(); sum(y[1:7:end])),
    :ranges => function (x)
        step()
        return sum(abs2, range(x[1], x[2], 7)) + sum(abs2, range(x[3]; step = x[4], length = 5)) +
               sum(abs2, x[5]:x[6]:9)
    end,
    :literals => x -> (step(); sum(abs2, [x[1] x[2]; x[3] x[4]][:, [true, false]] .* x[x .> 0.8]')),
    :dictionaries => function (x)
        sums = Dict{Int,Float64}()
        for (i, u) in enumerate(x)
            sums[i%2] = get(sums, i % 2, 1.0) * u
            step()
        end
        return sums[0] + 2 * sums[1]
    end,
    :blas => function (x)
        A = x .* TABLE' .+ x'
        step()
        return dot(x, A * A * x)
    end,
    :checkpoints => function (x)
        u, v = copy(x), similar(x)
        for t in 1:50
            Ebb.checkpoint_binomial(4)
            @. v = u + 0.05 * sin(u) * x
            u, v = v, u
            t % 10 == 0 && step()
        end
        return sum(u)
    end,
    :allocating_steps => function (x)
        particle = Particle(x .^ 2, 1, nothing)
        for t in 1:12
            Ebb.checkpoint_periodic(5)
            particle.position = cos.(particle.position) .* x
            step()
        end
        return sum(particle.position)
    end,
]

@testset "$name" for (name, f) in FUNCTIONS
    x, direction, h = [0.9, 0.4, 0.7, 0.2, 0.6, 1.1], [1, -2, 0.5, 3, -1, 0.3], 1e-6
    COLLECTING[] = false
    due = [(f(x + h * unit) - f(x - h * unit)) / 2h for unit in eachcol(Matrix(1.0I, 6, 6))]
    for collecting in (false, true)
        COLLECTING[] = collecting
        value, gradient = Ebb.value_and_gradient(f, x)
        GC.gc(false)
        @test value ≈ f(copy(x))
        @test gradient ≈ due rtol = 1e-7
        @test Ebb.directional(f, x, direction) ≈ dot(gradient, direction) rtol = 1e-12
    end
end

@testset "inputs of other types" begin
    @test Ebb.gradient(u -> u^3, 2.0f0) === 12.0f0
    model = (springs = [Spring(2, (1, 2)), Spring(3, (2, 2))], body = Particle([5.0, 7], 11, nothing))
    gradient = Ebb.gradient(model) do (springs, body)
        sum(s -> s.stiffness * body.position[s.ends[1]], springs) * body.mass
    end
    @test [s.stiffness for s in gradient.springs] == [55, 77]
    @test (gradient.body.position, gradient.body.mass) == ([22, 33], 31)
end

@testset "an old object keeps a new one that it was given" begin
    holder = Particle([0.0], 0, nothing)
    GC.gc(), GC.gc()
    @test Ebb.gradient(x -> (holder.position = x .* x; sum(holder.position)), [1.0, 2]) == [2, 4]
    for _ in 1:3
        GC.gc(false)
        foreach(_ -> fill(9.0, 2), 1:10_000)
    end
    @test holder.position == [1, 4]
end

@testset "steps that allocate take bounded memory" begin
    function decay(x, steps)
        u = x
        for t in 1:steps
            Ebb.checkpoint_binomial(5)
            u = 0.5 * u + 0.5 * x[1:end] .* (u .> -1)
            length(x[1:mod1(t, end)]) == 0 && break
        end
        return sum(u)
    end
    over(steps) = x -> decay(x, steps)
    for (n, steps) in ((10_000, 2_000), (3, 200_000))
        x = ones(n)
        @test Ebb.gradient(over(steps), x) ≈ x
        @test Ebb.directional(over(steps), x, x) ≈ n
        plain = @allocated over(steps)(x)
        @test @allocated(Ebb.gradient(over(steps), x)) < plain / 50
        @test @allocated(Ebb.directional(over(steps), x, x)) < plain / 50
    end
end

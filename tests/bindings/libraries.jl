# The functions that model.c exports.
using Ebb, Test

model = Ebb.load(ENV["MODEL"])
x, rest = [1.0, 2, 3], [4.0, 2, 2]

@testset "libraries" begin
    @test Ebb.value_and_gradient(model.energy, x, rest, 3) == (61, [-11, 14, 99])
    @test Ebb.gradient(model.energy, x, rest, 3; wrt = 3) == 18
    @test Ebb.gradient(model.energy, x, x, 3) == 12 * (x / 2) .^ 3 + x
    @test Ebb.directional(model.energy, x, rest, 3, [1.0, 1, 0]) == 3
    @test Ebb.gradient(model.rate, 2) ≈ exp(-0.5) / 4
    @test model.grow(x, 2, Int32[0, 2]) == (1, [2, 2, 18], 20)

    matrix, v = Float32[1 2; 3 4; 5 6], Float32[1, 0, 2]
    @test Ebb.value_and_gradient(model.product, matrix, v; wrt = 2, weights = Float32[1, 10]) ==
          ([11, 14], [21, 43, 65])

    @test_throws DimensionMismatch model.energy(x, rest[1:2], 3)
    @test_throws "must have the type Vector{Float64}" model.energy(v, rest, 3)
    @test_throws "EBB_EXPORT" model.absent
    @test_throws "too cold" Ebb.gradient(model.rate, -1)
    @test_throws "EBB_TAPE_LIMIT" Ebb.gradient(model.iterate, 1, 10^8)
end

# Errors are Julia's exceptions, and the next request works.
using Ebb, Test

untyped = 2.0
element(x, i) = x[i]^2

@testset "exceptions" begin
    root_of(i) = x -> log(element(x, i) - 2)
    @test_throws BoundsError Ebb.gradient(root_of(3), [1.0, 2])
    @test_throws DomainError Ebb.gradient(root_of(1), [1.0, 2])
    @test Ebb.gradient(root_of(2), [1.0, 2]) ≈ [0, 2]
    @test_throws "the pressure is -1.0" Ebb.gradient(p -> p < 0 ? error("the pressure is $p") : p, -1.0)
    @test_throws "*(::Float64, ::Float64) is dispatched" Ebb.gradient(u -> untyped * u, 1.0)
    @test_throws "`try`" Ebb.gradient(u -> try sqrt(u) catch; 0.0 end, 1.0)
    @test_throws "EBB_TAPE_LIMIT" Ebb.gradient(u -> foldl((v, _) -> sin(v), 1:10^8; init = u), 1.0)
    @test_throws "holds no Float64" Ebb.gradient(sum, [1, 2])
    @test_throws "cannot be an input" Ebb.gradient(sum, 0.0:0.5:1)
    @test_throws "sizes of the input" Ebb.directional(sum, [1.0, 2], [1.0])
    @test GC.enable(true)
end

@testset "a captured input is a constant" begin
    x = [3.0]
    @test Ebb.gradient(u -> u[1] * x[1], x) == [3]
end

redefined(u) = element(u, 1)
@test Ebb.gradient(redefined, [3.0]) == [6]
element(x, i) = x[i]^3
@test Ebb.gradient(redefined, [3.0]) == [27]

@testset "output is not repeated, on a task's stack either" begin
    log = IOBuffer()
    function chatty(u)
        for t in 1:9
            Ebb.checkpoint_binomial(2)
            print(log, t)
            u *= 2
        end
        return u
    end
    @test fetch(@async Ebb.gradient(chatty, 1.0)) == 512
    @test String(take!(log)) == "123456789"
end

"""
Derivatives of Julia functions, and of solvers that were built with ebb.

    value, gradient = Ebb.value_and_gradient(x -> sum(sin, x), rand(10))

A Julia function is inferred (`inference.jl`), emitted as LLVM IR (`emission.jl`), given roots
for its objects (`roots.jl`), freed of what only Julia's own passes understand (`lowering.jl`), and
built by the launcher like any other IR (`building.jl`).
"""
module Ebb

using Libdl

public Error, load, gradient, value_and_gradient, directional, value_and_directional
public checkpoint_binomial, checkpoint_periodic, checkpoint_within

"A request has failed. The next one works as usual."
struct Error <: Exception
    message::String
end

Base.showerror(io::IO, error::Error) = print(io, error.message)

include("variables.jl")
include("overlays.jl")
include("inference.jl")
include("llvm.jl")
include("roots.jl")
include("emission.jl")
include("heap.jl")
include("host.jl")
include("lowering.jl")
include("building.jl")
include("requests.jl")
include("libraries.jl")

# Julia's compiler must be specialised for the interpreter, which takes a while.
if Base.generating_output()
    gather_code(Tuple{typeof(sum),typeof(sin),Vector{Float64}})
    gather_code(Tuple{typeof(copy),typeof(Broadcast.broadcasted(+, [1.0], 1.0))})
    precompile(emit, (Vector{Any},))
    precompile(lower, (String,))
    precompile(serve_safely, (Ptr{Word}, Cint, Ptr{Word}))
end

end

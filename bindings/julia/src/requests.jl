# The derivatives of Julia functions.

"A function with its argument and its result. The twin of one holds their derivatives."
mutable struct Call{F,X}
    f::F
    x::X
    value::Float64
end

function evaluate(call::Call)
    call.value = call.f(call.x)::Real
    return nothing
end

field_address(call::Call, field) = pointer_from_objref(call) + fieldoffset(typeof(call), field)

"ebb binds by address, so it works on a copy of `x`, which the function cannot also have captured."
function differentiate(mode::Mode, f::F, x::X, seed::X) where {F,X}
    haskey(task_local_storage(), :ebb_heap) &&
        throw(Error("ebb: a request stands within another. Ask for one derivative at a time."))
    call, twin = Call{F,X}(f, deepcopy(x), 0), Call{F,X}(f, deepcopy(seed), 1)
    pairing = Pairing()
    GC.@preserve call twin begin
        places = is_inline(Call{F,X}, 2) ? field_address.((call, twin), 2) : (C_NULL, C_NULL)
        pair!(pairing, call.x, twin.x, places...)
        variables = pairing.variables
        isempty(variables) && throw(ArgumentError(
            "ebb: a $X holds no Float64 or Float32 to differentiate by. Convert it with `float`."))
        mode == GRADIENT && clear_derivatives!(variables)
        push!(variables, Variable(field_address(call, 3), field_address(twin, 3), 1, 8, OUTPUT))
        code = built(Tuple{typeof(evaluate),Call{F,X}}, mode)
        # The request has a collector of its own, in `heap.jl`.
        collecting = GC.enable(false)
        try
            task_local_storage(:ebb_heap, Heap()) do
                request(code.request, mode, pointer_from_objref(call), variables)
            end
        finally
            GC.enable(collecting)
        end
    end
    return call, twin
end

"""
    value_and_gradient(f, x) -> (f(x), gradient)

`f` returns a real. `x` is a real, or any nest of arrays, tuples and structs, and the gradient has
its type. `x` stays as it is, even if `f` changes its argument.
"""
function value_and_gradient(f, x)
    call, twin = differentiate(GRADIENT, f, x, x)
    return call.value, twin.x
end

"""
    value_and_directional(f, x, direction) -> (f(x), slope)

The derivative in one direction, which has the type of `x`. It needs no tape.
"""
function value_and_directional(f, x, direction)
    call, twin = differentiate(DIRECTIONAL, f, x, convert(typeof(x), direction))
    return call.value, twin.value
end

"The gradient alone. See [`value_and_gradient`](@ref)."
gradient(f, arguments...; options...) = value_and_gradient(f, arguments...; options...)[2]

"The slope alone. See [`value_and_directional`](@ref)."
directional(f, arguments...; options...) = value_and_directional(f, arguments...; options...)[2]

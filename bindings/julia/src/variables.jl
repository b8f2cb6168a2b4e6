# Finds the reals of a value, and pairs them with those of its twin, which holds their derivatives.

const Handle = Ptr{Cvoid}
const Differentiable = Union{Float32,Float64}

@enum Role::Cint INPUT = 1 OUTPUT = 3

"An `ebb_var`."
struct Variable
    values::Handle
    derivatives::Handle
    count::Csize_t
    element_size::Cint
    role::Role
end

"Whether a value of this type may lead to a real."
function holds_reals(@nospecialize(T::Type), seen = Base.IdSet{Type}())
    T <: AbstractFloat && return true
    T <: Union{Type,Module,Symbol,String} && return false
    T in seen && return false
    push!(seen, T)
    T isa Union && return holds_reals(T.a, seen) || holds_reals(T.b, seen)
    T <: Memory && return holds_reals(eltype(T), seen)
    return !isconcretetype(T) || any(F -> holds_reals(F, seen), fieldtypes(T))
end

is_inline(T::DataType, field::Int) = Base.allocatedinline(fieldtype(T, field))

struct Pairing
    variables::Vector{Variable}
    seen::IdDict{Any,Any}
end

Pairing() = Pairing([], IdDict())

function add!(pairing::Pairing, T::Type, at::Handle, twin_at::Handle, count::Integer)
    list = pairing.variables
    if !isempty(list) && (last = list[end]).element_size == sizeof(T) &&
       last.values + last.count * sizeof(T) == at &&
       last.derivatives + last.count * sizeof(T) == twin_at
        list[end] = Variable(last.values, last.derivatives, last.count + count, sizeof(T), INPUT)
    else
        push!(list, Variable(at, twin_at, count, sizeof(T), INPUT))
    end
end

mismatch() = throw(ArgumentError("ebb: the direction must have the types and sizes of the input."))

"`at` and `twin_at` are the places of two values that lie inline, and are null for references."
function pair!(pairing::Pairing, @nospecialize(x), @nospecialize(twin), at::Handle, twin_at::Handle)
    T = typeof(x)
    T === typeof(twin) || mismatch()
    holds_reals(T) || return
    if x isa Union{AbstractRange,AbstractFloat} && !(x isa Differentiable)
        throw(ArgumentError("ebb: a $T cannot be an input. Use numbers or Arrays of Float64."))
    end
    if at == C_NULL
        ismutable(x) || throw(ArgumentError(
            "ebb: the input holds a $T in a place of an abstract type. Give that a concrete type."))
        haskey(pairing.seen, x) && return
        pairing.seen[x] = twin
        x isa Union{Array,Memory} && return pair_elements!(pairing, x, twin)
        at, twin_at = pointer_from_objref(x), pointer_from_objref(twin)
    end
    x isa Differentiable && return add!(pairing, T, at, twin_at, 1)
    for field in 1:fieldcount(T)
        isdefined(x, field) || continue
        places = is_inline(T, field) ? (at, twin_at) .+ fieldoffset(T, field) : (C_NULL, C_NULL)
        pair!(pairing, getfield(x, field), getfield(twin, field), places...)
    end
end

function pair_elements!(pairing::Pairing, x, twin)
    size(x) == size(twin) || mismatch()
    E = eltype(x)
    E <: Differentiable && isconcretetype(E) &&
        return add!(pairing, E, Handle(pointer(x)), Handle(pointer(twin)), length(x))
    for i in eachindex(x)
        isassigned(x, i) || continue
        places = Base.allocatedinline(E) ? Handle.((pointer(x, i), pointer(twin, i))) :
                 (C_NULL, C_NULL)
        pair!(pairing, x[i], twin[i], places...)
    end
end

function clear_derivatives!(variables::Vector{Variable})
    for variable in variables
        Base.memset(variable.derivatives, 0, variable.count * variable.element_size)
    end
end

"Makes a request through the protocol of `<ebb/export.h>`, and throws if it fails."
function request(entry::Handle, mode, context::Handle, variables::Vector{Variable})
    message = @ccall $entry(Cint(mode)::Cint, context::Handle, variables::Ptr{Variable},
                            length(variables)::Cint)::Cstring
    message == C_NULL && return
    throw(something(pop!(task_local_storage(), :ebb_exception, nothing),
                    Error(unsafe_string(message))))
end

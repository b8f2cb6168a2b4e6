# What differentiated code asks Julia to do for it: allocate, throw, print, and dispatch. None of
# this has a derivative. The runtime makes each such call once, and gives replays the same answer.

"Stands in the place of a C function's address, for what is more than a call of one."
@enum Service::Word begin
    WRITE_BARRIER = 1
    FIELD
    FIELD_BYTES
    FIELD_OFFSET
    NEW_OBJECT
    NEW_MEMORY
    COLLECT
    DISPATCH
    REFUSE
end

current_heap() = task_local_storage(:ebb_heap)::Heap

"The address of an object that Julia's own code has made, perhaps of the request's objects."
function hand_over(@nospecialize object)
    push!(current_heap().holders, address_of(object))
    return address_of(object)
end

# These look only at types, return an object that exists, or throw.
const HARMLESS_BUILTINS = (isa, <:, typeassert, Core.apply_type, nfields, fieldtype, Core.sizeof,
                           isdefined, getglobal, Core._svec_ref, Core._compute_sparams,
                           Core.throw_methoderror)

prints(f, arguments) = f isa Function && nameof(parentmodule(f)) === :Printf && arguments[1] isa IO

function dispatch(@nospecialize(f), arguments::Vector{Any})
    if f === natively || prints(f, arguments)
        union!(current_heap().lent, map(address_of, arguments))
        return f === natively ? Base.invokelatest(arguments...) : f(arguments...)
    elseif f in HARMLESS_BUILTINS || f in (tuple, getfield) && !any(holds_reals ∘ typeof, arguments)
        return f(arguments...)
    end
    call = "$f(" * join(("::$(typeof(argument))" for argument in arguments), ", ") * ")"
    throw(Error("ebb: the call $call is dispatched at run time, and so has no derivative. " *
                "Make the types of its arguments inferable, as @code_warntype shows. Variables " *
                "that are global or reassigned in a closure need `const`, `let` or a type."))
end

function refuse(name::String)
    occursin(r"excstack|handler|setjmp", name) &&
        throw(Error("ebb: `try` has no derivative. Move it out of the function."))
    throw(Error("ebb: the function calls $name of Julia's runtime, which has no derivative. " *
                "Move that out of the function."))
end

"How many bytes Julia has copied to box a field, if those may hold reals."
function field_bytes(@nospecialize(object), field::Int)
    F = typeof(getfield(object, field))
    return is_inline(typeof(object), field) && holds_reals(F) ? sizeof(F) : 0
end

function serve(words::Ptr{Word}, count::Cint)::Word
    word(i) = i <= count ? unsafe_load(words, i) : Word(0)
    service = word(1)
    if service == Word(NEW_OBJECT)
        return new_object!(current_heap(), word(2), word(3), word(4))
    elseif service == Word(NEW_MEMORY)
        return new_memory!(current_heap(), word(2), word(3), word(4))
    elseif service == Word(COLLECT)
        word(2) == 0 || collect!(current_heap(), word(2))
        return 0
    elseif service == Word(WRITE_BARRIER)
        push!(current_heap().holders, word(2))
        is_old = word_at(word(2) - 8) & 3 == 3
        is_old && @ccall jl_gc_queue_root(word(2)::Word)::Cvoid
        return 0
    elseif service == Word(DISPATCH)
        return hand_over(dispatch(object_at(word(2)), Any[object_at(word(i)) for i in 3:count]))
    elseif service == Word(FIELD)
        return hand_over(getfield(object_at(word(2)), Int(word(3)) + 1))
    elseif service == Word(FIELD_BYTES)
        return field_bytes(object_at(word(2)), Int(word(3)) + 1)
    elseif service == Word(FIELD_OFFSET)
        return fieldoffset(typeof(object_at(word(2))), word(3) + 1)
    elseif service == Word(REFUSE)
        refuse(String(object_at(word(2))))
    end
    return ccall(Handle(service), Word, (Word, Word, Word, Word, Word, Word),
                 word(2), word(3), word(4), word(5), word(6), word(7))
end

"No exception may pass through the runtime. It is kept for `request`, which fails."
function serve_safely(words::Ptr{Word}, count::Cint, result::Ptr{Word})::Cint
    try
        unsafe_store!(result, serve(words, count))
        return true
    catch exception
        task_local_storage(:ebb_exception, exception)
        return false
    end
end

host_address() = Word(@cfunction(serve_safely, Cint, (Ptr{Word}, Cint, Ptr{Word})))

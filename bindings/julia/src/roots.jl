# Makes each function list the objects that it still needs, so that `heap.jl` can reuse the others.
#
# A *safepoint* is a call that may collect. Each reference that is live at one is stored, where it is
# defined, in a slot of the function's *frame*. The arguments of a safepoint count as live, so a
# function needs no slots for its own. Code that does not allocate stays as it is.

const COLLECTORS = ("julia.gc_alloc_obj", "jl_alloc_genericmemory_unchecked", "jl_gc_collect")

"The blocks of a function that do not lead to an exception alone."
function returning_blocks(f::Handle)
    work = filter(block -> @isa(@llvm(GetBasicBlockTerminator(block)), ReturnInst), blocks(f))
    found = Set(work)
    while !isempty(work)
        foreach(block -> in!(block, found) || push!(work, block), predecessors(pop!(work)))
    end
    return found
end

"""
The safepoints of each function that has any. Every check of bounds allocates on the way to its
exception. Such an allocation gets null as its first argument, which tells it not to collect.
"""
function find_safepoints(mod::Handle)
    safepoints = Dict{Handle,Set{Handle}}()
    returning = Dict(f => returning_blocks(f) for f in functions(mod))
    work = filter(f -> name_of(f) in COLLECTORS, functions(mod))
    while !isempty(work)
        callee = pop!(work)
        for call in filter(user -> @isa(user, CallInst), users(callee))
            caller = @llvm GetBasicBlockParent(block_of(call))
            if is_declaration(callee) && block_of(call) ∉ returning[caller]
                null = @llvm ConstNull(@llvm TypeOf(@llvm GetOperand(call, 0)))
                @llvm SetOperand(call, 0, null)::Cvoid
            else
                push!(get!(() -> (push!(work, caller); Set()), safepoints, caller), call)
            end
        end
    end
    return safepoints
end

"Whether an instruction only passes on the object of its operand, or a place within it."
is_derived(value) = @isa(value, AddrSpaceCastInst) || @isa(value, GetElementPtrInst) ||
    callee_of(value) in ("julia.gc_loaded", "julia.pointer_from_objref", "llvm.julia.gc_preserve_begin")

"The pairs of a user and what it uses, for a value and all that is derived from it."
function derived_uses(value::Handle, uses = Pair{Handle,Handle}[])
    for user in users(value)
        push!(uses, user => value)
        is_derived(user) && derived_uses(user, uses)
    end
    return uses
end

struct Liveness
    "Where each instruction stands in its block."
    places::Dict{Handle,Int}
    "Those of each block's safepoints."
    safepoints::Dict{Handle,Vector{Int}}
end

function Liveness(f::Handle, safepoints::Set{Handle})
    code = [block => instructions(block) for block in blocks(f)]
    return Liveness(Dict(each => i for (_, list) in code for (i, each) in enumerate(list)),
                    Dict(block => findall(in(safepoints), list) for (block, list) in code))
end

"Walks back from each use to the definition."
function is_live_at_safepoint(value::Handle, (; places, safepoints)::Liveness)
    work, seen = Pair{Handle,Int}[], Set{Handle}()
    live_out(block) = in!(block, seen) || push!(work, block => typemax(Int))
    for (user, used) in derived_uses(value)
        if @isa(user, PHINode)
            for i in 0:@llvm(CountIncoming(user)::Cint)-1
                @llvm(GetIncomingValue(user, i)) == used && live_out(@llvm GetIncomingBlock(user, i))
            end
        else
            push!(work, block_of(user) => places[user])
        end
    end
    while !isempty(work)
        block, until = pop!(work)
        since = block == block_of(value) ? places[value] : 0
        any(in(since+1:until), safepoints[block]) && return true
        since == 0 && foreach(live_out, predecessors(block))
    end
    return false
end

holds_references(type) = occursin("addrspace(1", take_message(@llvm PrintTypeToString(type)::Cstring))

struct RootFrame
    mod::Handle
    builder::Handle
    slots::Handle
    bytes::Ref{Int}
end

integer(frame::RootFrame, value) =
    @llvm ConstInt(@llvm(Int64TypeInContext(@llvm GetModuleContext(frame.mod))), value, false)

bytes_of(frame::RootFrame, type) = @llvm ABISizeOfType(@llvm(GetModuleDataLayout(frame.mod)), type)::Int

function add_slot!(frame::RootFrame, bytes::Int)
    start = frame.bytes[]
    frame.bytes[] += cld(bytes, 8) * 8
    return start
end

"Goes on just after an instruction, and gives the address of a slot there."
function slot_after(frame::RootFrame, instruction::Handle, start::Int)
    next = @llvm GetNextInstruction(instruction)
    while @isa(next, PHINode)
        next = @llvm GetNextInstruction(next)
    end
    @llvm PositionBuilderBefore(frame.builder, next)::Cvoid
    return @llvm BuildGEP2(frame.builder, @llvm(GetAllocatedType(frame.slots)), frame.slots,
                           [integer(frame, start)], 1, "")
end

function root_value!(frame::RootFrame, value::Handle)
    slot = slot_after(frame, value, add_slot!(frame, bytes_of(frame, @llvm TypeOf(value))))
    @llvm SetAlignment(@llvm(BuildStore(frame.builder, value, slot)), 8)::Cvoid
end

"The frame gets a copy after each write, so that the variable itself can still go into registers."
function root_variable!(frame::RootFrame, variable::Handle)
    count = @llvm ConstIntGetZExtValue(@llvm GetOperand(variable, 0))::Int
    bytes = count * bytes_of(frame, @llvm GetAllocatedType(variable))
    start = add_slot!(frame, bytes)
    for (user, _) in derived_uses(variable)
        if @isa(user, StoreInst) || @isa(user, CallInst) && !startswith(callee_of(user), "llvm.lifetime")
            @llvm BuildMemCpy(frame.builder, slot_after(frame, user, start), 8, variable, 8,
                              integer(frame, bytes))
        end
    end
end

"Calls a function of `support.c`."
function call_before(frame::RootFrame, instruction::Handle, name::String, arguments::Handle...)
    void = @llvm VoidTypeInContext(@llvm GetModuleContext(frame.mod))
    types = [@llvm TypeOf(argument) for argument in arguments]
    type = @llvm FunctionType(void, types, length(types), false)
    callee = @llvm GetNamedFunction(frame.mod, name)
    callee == C_NULL && (callee = @llvm AddFunction(frame.mod, name, type))
    @llvm PositionBuilderBefore(frame.builder, instruction)::Cvoid
    @llvm BuildCall2(frame.builder, type, callee, collect(arguments), length(types), "")
end

"A frame begins with the address of the next, and its own size."
const FRAME_HEADER = 16

function add_frame(mod::Handle, builder::Handle, f::Handle, safepoints::Set{Handle})
    code, liveness = mapreduce(instructions, vcat, blocks(f)), Liveness(f, safepoints)
    variables = filter(v -> @isa(v, AllocaInst) && holds_references(@llvm GetAllocatedType(v)), code)
    values = filter(code) do value
        holds_references(@llvm TypeOf(value)) && !is_derived(value) &&
            is_live_at_safepoint(value, liveness)
    end
    isempty(variables) && isempty(values) && return

    @llvm PositionBuilderBefore(builder, code[1])::Cvoid
    byte = @llvm Int8TypeInContext(@llvm GetModuleContext(mod))
    frame = RootFrame(mod, builder, @llvm(BuildAlloca(builder, byte, "")), FRAME_HEADER)
    foreach(variable -> root_variable!(frame, variable), variables)
    foreach(value -> root_value!(frame, value), values)
    size = integer(frame, frame.bytes[])
    @llvm SetOperand(frame.slots, 0, size)::Cvoid
    @llvm SetAlignment(frame.slots, 8)::Cvoid
    call_before(frame, code[1], "ebb_julia_enter", frame.slots, size)
    for exit in filter(each -> @isa(each, ReturnInst), code)
        call_before(frame, exit, "ebb_julia_leave", frame.slots)
    end
end

function place_roots(mod::Handle)
    builder = @llvm CreateBuilderInContext(@llvm GetModuleContext(mod))
    for (f, safepoints) in find_safepoints(mod)
        add_frame(mod, builder, f, safepoints)
    end
    @llvm DisposeBuilder(builder)::Cvoid
end

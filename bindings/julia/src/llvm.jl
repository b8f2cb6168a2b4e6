# The C interface of Julia's own LLVM.

@generated function call_llvm(::Val{name}, ::Type{Result}, arguments...) where {name,Result}
    types = (T === String ? Cstring : T === Bool ? Cint : T <: Vector ? Ptr{eltype(T)} : T
             for T in arguments)
    values = (:(arguments[$i]) for i in eachindex(arguments))
    return :(ccall(($(QuoteNode(name)), Base.libllvm_name), $Result, ($(types...),), $(values...)))
end

"`@llvm Name(arguments...)::Result` calls `LLVMName`. The result is a `Handle` unless it is given."
macro llvm(expression)
    call, Result = Meta.isexpr(expression, :(::)) ? expression.args : (expression, Handle)
    name = Symbol(:LLVM, call.args[1])
    return esc(:(call_llvm($(Val(name)), $Result, $(call.args[2:end]...))))
end

function take_message(text::Cstring)
    copy = unsafe_string(text)
    @llvm DisposeMessage(text)::Cvoid
    return copy
end

function linked_list(next, item::Handle)
    items = Handle[]
    while item != C_NULL
        push!(items, item)
        item = next(item)
    end
    return items
end

functions(mod) = linked_list(f -> @llvm(GetNextFunction(f)), @llvm GetFirstFunction(mod))
blocks(f) = linked_list(block -> @llvm(GetNextBasicBlock(block)), @llvm GetFirstBasicBlock(f))
instructions(block) = linked_list(i -> @llvm(GetNextInstruction(i)), @llvm GetFirstInstruction(block))
users(value) = [@llvm GetUser(use)
                for use in linked_list(use -> @llvm(GetNextUse(use)), @llvm GetFirstUse(value))]
predecessors(block) = [block_of(user) for user in users(@llvm BasicBlockAsValue(block))]

block_of(instruction) = @llvm GetInstructionParent(instruction)
name_of(value) = unsafe_string(@llvm GetValueName(value)::Cstring)
is_declaration(f) = !iszero(@llvm IsDeclaration(f)::Cint)

"`@isa value PHINode` is LLVM's `isa<PHINode>(value)`."
macro isa(value, class)
    return esc(:(@llvm($(Symbol(:IsA, class))($value)) != C_NULL))
end

"The name of the function that an instruction calls. Empty if it is no such call."
callee_of(value) = @isa(value, CallInst) ? name_of(@llvm GetCalledValue(value)) : ""

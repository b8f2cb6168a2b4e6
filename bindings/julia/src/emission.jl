# Has Julia emit a module, through the C interfaces of its code generator and of its own LLVM.

const LIBLLVM = Base.libllvm_name

"A list that Julia gives in two calls: first its length, and then its items."
function list_of(fill, native::Handle)
    count = Ref{Csize_t}(0)
    fill(native, count, C_NULL)
    items = Vector{Handle}(undef, count[])
    fill(native, count, items)
    return items
end

function take_message(text::Cstring)
    copy = unsafe_string(text)
    @ccall LIBLLVM.LLVMDisposeMessage(text::Cstring)::Cvoid
    return copy
end

"Writes the address of each of Julia's objects into the code. Returns them, to be kept alive."
function fix_objects(native::Handle, context::Handle)
    variables = list_of((n, count, items) -> @ccall(jl_get_llvm_gvs_globals(
        n::Handle, count::Ptr{Csize_t}, items::Ptr{Handle})::Cvoid), native)
    objects = list_of((n, count, items) -> @ccall(jl_get_llvm_gvs(
        n::Handle, count::Ptr{Csize_t}, items::Ptr{Handle})::Cvoid), native)
    word = @ccall LIBLLVM.LLVMInt64TypeInContext(context::Handle)::Handle
    for (variable, object) in zip(variables, objects)
        type = @ccall LIBLLVM.LLVMGlobalGetValueType(variable::Handle)::Handle
        number = @ccall LIBLLVM.LLVMConstInt(word::Handle, UInt(object)::Culonglong, 0::Cint)::Handle
        address = @ccall LIBLLVM.LLVMConstIntToPtr(number::Handle, type::Handle)::Handle
        @ccall LIBLLVM.LLVMSetInitializer(variable::Handle, address::Handle)::Cvoid
        @ccall LIBLLVM.LLVMSetGlobalConstant(variable::Handle, 1::Cint)::Cvoid
        @ccall LIBLLVM.LLVMSetLinkage(variable::Handle, INTERNAL::Cint)::Cvoid
    end
    return map(unsafe_pointer_to_objref, objects)
end

const EXTERNAL, INTERNAL = 0, 8

"Makes all functions private and fit for this processor, but for the entry, which gets its name."
function finish_functions(mod::Handle, entry::Handle)
    processor = ["target-cpu" => take_message(@ccall LIBLLVM.LLVMGetHostCPUName()::Cstring),
                 "target-features" => take_message(@ccall LIBLLVM.LLVMGetHostCPUFeatures()::Cstring)]
    f = @ccall LIBLLVM.LLVMGetFirstFunction(mod::Handle)::Handle
    while f != C_NULL
        if iszero(@ccall LIBLLVM.LLVMIsDeclaration(f::Handle)::Cint)
            @ccall LIBLLVM.LLVMSetLinkage(f::Handle, (f == entry ? EXTERNAL : INTERNAL)::Cint)::Cvoid
            for (key, value) in processor
                @ccall LIBLLVM.LLVMAddTargetDependentFunctionAttr(
                    f::Handle, key::Cstring, value::Cstring)::Cvoid
            end
        end
        f = @ccall LIBLLVM.LLVMGetNextFunction(f::Handle)::Handle
    end
    @ccall LIBLLVM.LLVMSetValueName(entry::Handle, "ebb_julia_entry"::Cstring)::Cvoid
end

"The text of a module of unoptimised IR, and the objects that it names."
function emit(code::Vector{Any})
    parameters = Base.CodegenParams(track_allocations = false, code_coverage = false,
        prefer_specsig = true, safepoint_on_entry = false, gcstack_arg = false,
        debug_info_kind = Cint(2), debug_info_level = Cint(1), force_emit_all = true)
    owner = @ccall LIBLLVM.LLVMOrcCreateNewThreadSafeContext()::Handle
    context = @ccall LIBLLVM.LLVMOrcThreadSafeContextGetContext(owner::Handle)::Handle
    @ccall LIBLLVM.LLVMContextSetDiscardValueNames(context::Handle, 1::Cint)::Cvoid
    mod = @ccall LIBLLVM.LLVMModuleCreateWithNameInContext("julia"::Cstring, context::Handle)::Handle
    @ccall LIBLLVM.LLVMSetTarget(mod::Handle, "x86_64-pc-linux-gnu"::Cstring)::Cvoid
    @ccall LIBLLVM.LLVMSetDataLayout(mod::Handle, JULIA_LAYOUT::Cstring)::Cvoid
    guarded = @ccall LIBLLVM.LLVMOrcCreateNewThreadSafeModule(mod::Handle, owner::Handle)::Handle
    native = @ccall jl_emit_native(code::Any, guarded::Handle, parameters::Ref{Base.CodegenParams},
                                   0::Cint)::Handle
    boxed, plain = Ref{Int32}(-1), Ref{Int32}(-1)
    @ccall jl_get_function_id(native::Handle, code[1]::Any, boxed::Ptr{Int32},
                              plain::Ptr{Int32})::Cvoid
    finish_functions(mod, @ccall jl_get_llvm_function(native::Handle, (plain[] - 1)::UInt32)::Handle)
    objects = fix_objects(native, context)
    text = take_message(@ccall LIBLLVM.LLVMPrintModuleToString(mod::Handle)::Cstring)
    @ccall LIBLLVM.LLVMOrcDisposeThreadSafeModule(guarded::Handle)::Cvoid
    @ccall LIBLLVM.LLVMOrcDisposeThreadSafeContext(owner::Handle)::Cvoid
    return text, objects
end

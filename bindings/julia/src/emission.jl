# Has Julia emit a module, through the C interfaces of its code generator and of its own LLVM.

"A list that Julia gives in two calls: first its length, and then its items."
function list_of(fill, native::Handle)
    count = Ref{Csize_t}(0)
    fill(native, count, C_NULL)
    items = Vector{Handle}(undef, count[])
    fill(native, count, items)
    return items
end

"Writes the address of each of Julia's objects into the code. Returns them, to be kept alive."
function fix_objects(native::Handle, context::Handle)
    variables = list_of((n, count, items) -> @ccall(jl_get_llvm_gvs_globals(
        n::Handle, count::Ptr{Csize_t}, items::Ptr{Handle})::Cvoid), native)
    objects = list_of((n, count, items) -> @ccall(jl_get_llvm_gvs(
        n::Handle, count::Ptr{Csize_t}, items::Ptr{Handle})::Cvoid), native)
    word = @llvm Int64TypeInContext(context)
    for (variable, object) in zip(variables, objects)
        number = @llvm ConstInt(word, UInt(object), false)
        address = @llvm ConstIntToPtr(number, @llvm GlobalGetValueType(variable))
        @llvm SetInitializer(variable, address)::Cvoid
        @llvm SetGlobalConstant(variable, true)::Cvoid
        @llvm SetLinkage(variable, INTERNAL)::Cvoid
    end
    return map(unsafe_pointer_to_objref, objects)
end

const EXTERNAL, INTERNAL = Cint(0), Cint(8)

"Makes all functions private and fit for this processor, but for the entry, which gets its name."
function finish_functions(mod::Handle, entry::Handle)
    processor = ["target-cpu" => take_message(@llvm GetHostCPUName()::Cstring),
                 "target-features" => take_message(@llvm GetHostCPUFeatures()::Cstring)]
    for f in filter(!is_declaration, functions(mod))
        @llvm SetLinkage(f, f == entry ? EXTERNAL : INTERNAL)::Cvoid
        for (key, value) in processor
            @llvm AddTargetDependentFunctionAttr(f, key, value)::Cvoid
        end
    end
    @llvm SetValueName(entry, "ebb_julia_entry")::Cvoid
end

"The text of a module of unoptimised IR, and the objects that it names."
function emit(code::Vector{Any})
    parameters = Base.CodegenParams(track_allocations = false, code_coverage = false,
        prefer_specsig = true, safepoint_on_entry = false, gcstack_arg = false,
        debug_info_kind = Cint(2), debug_info_level = Cint(1), force_emit_all = true)
    owner = @llvm OrcCreateNewThreadSafeContext()
    context = @llvm OrcThreadSafeContextGetContext(owner)
    @llvm ContextSetDiscardValueNames(context, true)::Cvoid
    mod = @llvm ModuleCreateWithNameInContext("julia", context)
    @llvm SetTarget(mod, "x86_64-pc-linux-gnu")::Cvoid
    @llvm SetDataLayout(mod, JULIA_LAYOUT)::Cvoid
    guarded = @llvm OrcCreateNewThreadSafeModule(mod, owner)
    native = @ccall jl_emit_native(code::Any, guarded::Handle, parameters::Ref{Base.CodegenParams},
                                   0::Cint)::Handle
    boxed, plain = Ref{Int32}(-1), Ref{Int32}(-1)
    @ccall jl_get_function_id(native::Handle, code[1]::Any, boxed::Ptr{Int32},
                              plain::Ptr{Int32})::Cvoid
    finish_functions(mod, @ccall jl_get_llvm_function(native::Handle, (plain[] - 1)::UInt32)::Handle)
    objects = fix_objects(native, context)
    place_roots(mod)
    text = take_message(@llvm PrintModuleToString(mod)::Cstring)
    @llvm OrcDisposeThreadSafeModule(guarded)::Cvoid
    @llvm OrcDisposeThreadSafeContext(owner)::Cvoid
    return text, objects
end

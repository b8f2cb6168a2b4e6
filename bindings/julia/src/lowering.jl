# Turns Julia's IR into plain IR, as text, since the two LLVMs cannot meet in one process.
#
# The roots are in place by now (`roots.jl`), so pointers need no more tracking.

const LAYOUT = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
const JULIA_LAYOUT = LAYOUT * "-ni:10:11:12:13"

drop_tracking(ir) = replace(ir,
    JULIA_LAYOUT => LAYOUT,
    r" addrspace\(1[0-3]\)" => "",
    "addrspacecast" => "bitcast",
    " speculatable " => " ",
    r"^.*@llvm\.julia\.gc_preserve_.*\n"m => "",
    r" \[ \"jl_roots\"\(.*\) \]" => "")

"Julia loads and stores references atomically, but a request runs on one thread."
drop_atomics(ir) = replace(ir,
    r"(load|store) atomic .*" => line -> replace(line,
        " atomic" => "", r" (unordered|monotonic|acquire|release|seq_cst)," => ","),
    r"^ *fence .*\n"m => "")

"""
What Julia says of stack and constant memory holds only within one of its functions, and would not
survive inlining. Its types for the heap hold everywhere, and keep sizes out of loops.
"""
function drop_local_facts(ir)
    numbers(pattern) = Set(found[1] for found in eachmatch(pattern, ir))
    local_types = numbers(r"^!(\d+) = !\{!\"jtbaa_(?:const|stack|gcframe|unionselbyte)\""m)
    local_tags = Set(found[1] for found in eachmatch(r"^!(\d+) = !\{!(\d+), !\2, i64 0"m, ir)
                     if found[2] in local_types)
    return replace(ir,
        r", !(invariant\.load|alias\.scope|noalias) !\d+" => "",
        r", !tbaa !\d+" => text -> text[10:end] in local_tags ? "" : text)
end

"""
An allocation reads the roots, and may return an object that has died (`heap.jl`). It keeps the
attributes with which LLVM removes an object that never leaves its function.
"""
allow_reuse(ir) = replace(ir,
    r"(call|declare) noalias " => s"\1 ",
    r"(allockind.* memory\()argmem: read" => s"\1read")

constant(word) = "i64 $(reinterpret(Int, Word(word)))"

call_host(service, arguments) = "call ptr (i64, i32, ...) @__ebb_call_host(" *
    join([constant(host_address()); "i32 $(length(arguments) + 1)"; constant(service); arguments],
         ", ") * ")"

"A function that calls another with its boxed arguments in an array."
boxed_caller(count) = """
    define internal ptr @ebb.call.$count(ptr %callee, $(join(("ptr %a$i" for i in 0:count), ", "))) {
      %list = alloca [$count x ptr]
      $(join("%at$i = getelementptr ptr, ptr %list, i64 $(i - 1)\n  store ptr %a$i, ptr %at$i\n  "
             for i in 1:count))
      %result = call ptr %callee(ptr %a0, ptr %list, i32 $count)
      ret ptr %result
    }
    """

"`julia.call` passes boxed arguments: to a function of the module, a builtin, or a dispatch."
function lower_boxed_calls(ir)
    pattern = r"call [^@\n]*@julia\.call2?\(ptr @(\"[^\"]*\"|[\w.]+), ([^()\n]*)\)"
    counts = Set{Int}()
    lowered = replace(ir, pattern => function (text)
        entry, list = match(pattern, text)
        arguments = split(list, ", ")
        if occursin(r"^\"?japi1_", entry)
            push!(counts, length(arguments) - 1)
            return "call ptr @ebb.call.$(length(arguments) - 1)(ptr @$entry, $list)"
        elseif startswith(entry, "jl_f_")
            arguments[1] = constant(address_of(builtin_named(entry[6:end])))
        elseif entry != "ijl_apply_generic"
            return call_host(REFUSE, [constant(address_of(Symbol(entry)))])
        end
        return call_host(DISPATCH, arguments)
    end)
    return lowered * join(boxed_caller(count) for count in counts)
end

builtin_named(name) = name == "is" ? (===) : name == "issubtype" ? (<:) :
    isdefined(Core, Symbol(name)) ? getglobal(Core, Symbol(name)) : Symbol(name)

"The functions of Julia's runtime that write no real, and so may run natively."
const PASSIVE = r"""^(utf8proc_\w+|memhash_seed|i?jl_(
    \w*(error|throw)\w* | box_(u?int\d+|char|ssavalue) | alloc_(string|genericmemory) |
    subtype | isa | types_equal | egal__\w+ | object_id_? | copy_ast | get_current_task | hrtime |
    get_binding_\w+ | get_field_offset | field_index | symbol_n | pchar_to_string))$"""x

const INTRINSICS = Dict(
    "julia.gc_loaded" => "ret ptr %a2",
    "julia.pointer_from_objref" => "ret ptr %a1",
    "julia.safepoint" => "ret void",
    "julia.cpu.have_fma.f32" => "ret i1 true",
    "julia.cpu.have_fma.f64" => "ret i1 true")

"The functions that `support.c` defines."
const SUPPORTED = Dict(
    "@julia.get_pgcstack(" => "@ebb_julia_stack(",
    "@julia.typeof(" => "@ebb_julia_type_of(",
    "@julia.gc_alloc_obj(" => "@ebb_julia_new_object(",
    "@jl_alloc_genericmemory_unchecked(" => "@ebb_julia_new_memory(",
    "@jl_gc_collect(" => "@ebb_julia_collect(",
    "@julia.write_barrier(" => "@ebb_julia_write_barrier(",
    "@ijl_get_nth_field_checked(" => "@ebb_julia_field(")

function body_that_asks(service, arguments, result)
    ending = result == "void" ? "ret void" : result == "ptr" ? "ret ptr %word" :
        startswith(result, "i") ? "%number = ptrtoint ptr %word to $result\n  ret $result %number" :
        "unreachable"
    return "%word = $(call_host(service, arguments))\n  $ending"
end

"The body for a function that the module declares, or nothing if the link is to find it."
function body_for(name, arguments, result)
    haskey(INTRINSICS, name) && return INTRINSICS[name]
    # Most of the runtime's functions have an `i` before their names.
    for symbol in (occursin(PASSIVE, name) ? (name, "i$name") : ())
        address = dlsym(dlopen("libjulia-internal"), symbol; throw_error = false)
        address === nothing || return body_that_asks(Word(address), arguments, result)
    end
    occursin(r"^(i?jl_|julia\.|__sigsetjmp)", name) || return nothing
    return body_that_asks(REFUSE, [constant(address_of(Symbol(name)))], result)
end

function define_runtime(ir)
    pattern = r"^declare (?:.* )?(\w+) @([\w.]+)\((.*)\)[^()\n]*$"m
    return replace(ir, pattern => function (declaration)
        result, name, list = match(pattern, declaration)
        types = [first(split(each)) for each in split(list, ", "; keepempty = false)]
        arguments = [T == "..." ? T : "$T %a$i" for (i, T) in enumerate(types)]
        body = body_for(name, filter(!=("..."), arguments), result)
        body === nothing && return declaration
        return "define internal $result @$name($(join(arguments, ", "))) {\n  $body\n}"
    end)
end

function lower(ir)
    plain = ir |> drop_tracking |> drop_atomics |> drop_local_facts |> allow_reuse |> lower_boxed_calls
    return define_runtime(replace(plain, SUPPORTED...)) *
           "declare ptr @__ebb_call_host(i64, i32, ...)\n"
end

# Infers a function and all that it calls, with the overlays, and prepares their code for emission.

const Compiler = Base.Compiler
using Core: CodeInfo, CodeInstance, GotoIfNot, GotoNode, ReturnNode

struct Interpreter <: Compiler.AbstractInterpreter
    world::UInt
    results::Vector{Compiler.InferenceResult}
    sources::IdDict{CodeInstance,CodeInfo}
end

Interpreter() = Interpreter(Base.get_world_counter(), [], IdDict())

Compiler.InferenceParams(::Interpreter) = Compiler.InferenceParams()
Compiler.OptimizationParams(::Interpreter) = Compiler.OptimizationParams()
Compiler.get_inference_world(interpreter::Interpreter) = interpreter.world
Compiler.get_inference_cache(interpreter::Interpreter) = interpreter.results
Compiler.codegen_cache(interpreter::Interpreter) = interpreter.sources
Compiler.cache_owner(::Interpreter) = OVERLAYS
Compiler.method_table(interpreter::Interpreter) =
    Compiler.OverlayMethodTable(interpreter.world, OVERLAYS)

function infer(interpreter::Interpreter, instance::Core.MethodInstance)
    code = Compiler.typeinf_ext(interpreter, instance, Compiler.SOURCE_MODE_GET_SOURCE)
    code isa CodeInstance || throw(Error("ebb: Julia cannot infer $instance."))
    source = if Compiler.use_const_api(code)
        Compiler.codeinfo_for_const(interpreter, instance, code.rettype_const)
    else
        # An earlier build may have left it in Julia's cache.
        get(interpreter.sources, code) do
            code.inferred isa String ? Base._uncompressed_ir(code, code.inferred) : code.inferred
        end
    end
    return code, copy(source)
end

"For each statement, whether the function can still return after it."
function may_return(statements::Vector{Any})
    returns = falses(length(statements) + 1)
    changed = true
    while changed
        changed = false
        for (i, statement) in Iterators.reverse(enumerate(statements))
            found = statement isa ReturnNode ? isdefined(statement, :val) :
                    statement isa GotoNode ? returns[statement.label] :
                    statement isa GotoIfNot ? returns[statement.dest] | returns[i+1] :
                    statement isa Core.EnterNode || returns[i+1]
            changed |= found != returns[i]
            returns[i] = found
        end
    end
    return returns
end

# Julia's code generator emits these without a call.
const INLINED_FOREIGN_CALLS = (:memcpy, :memmove, :memset, :jl_value_ptr, :jl_string_ptr,
    :jl_symbol_name, :jl_genericmemory_owner, :jl_alloc_genericmemory,
    :jl_threadid, :jl_get_tls_world_age, :jl_cpu_pause, :jl_cpu_wake, :jl_gc_safepoint)

constant_value(x) = x isa QuoteNode ? x.value :
                    x isa GlobalRef && isconst(x) ? getglobal(x.mod, x.name) : x

"Julia would look a C function up at its first call. The link must see its name instead."
function call_by_name(call::Expr)
    target = constant_value(call.args[1])
    Meta.isexpr(target, :call) && (target = constant_value(target.args[2]))
    target isa Tuple && (target = target[1])
    if !(target isa Union{Symbol,String}) || Symbol(target) in INLINED_FOREIGN_CALLS ||
       startswith(String(target), r"extern |llvm\.")
        return call
    end
    return Expr(:foreigncall, "extern $target", call.args[2:4]..., QuoteNode(:llvmcall),
                call.args[6:end]...)
end

is_builtin(callee) = constant_value(callee) isa Core.Builtin

"""
Rewrites the calls of a function. Those on the way to an exception are left to Julia, since their
results reach no derivative, and since messages pull in much of its library.
"""
function prepare!(source::CodeInfo, resolve)
    for ((i, statement), returns) in zip(enumerate(source.code), may_return(source.code))
        if Meta.isexpr(statement, :foreigncall)
            source.code[i] = call_by_name(statement)
        elseif Meta.isexpr(statement, :invoke)
            source.code[i] = returns ?
                Expr(:invoke, resolve(statement.args[1]), statement.args[2:end]...) :
                Expr(:call, natively, statement.args[2:end]...)
        elseif Meta.isexpr(statement, :call) && !returns && !is_builtin(statement.args[1])
            source.code[i] = Expr(:call, natively, statement.args...)
        end
    end
end

"Code instances and their sources in turn, as `jl_emit_native` takes them. The first is the entry."
function gather_code(signature::Type)
    interpreter = Interpreter()
    found = IdDict{Core.MethodInstance,CodeInstance}()
    gathered = Any[]
    resolve(code::CodeInstance) = resolve(Compiler.get_ci_mi(code))
    resolve(instance::Core.MethodInstance) = get!(found, instance) do
        code, source = infer(interpreter, instance)
        push!(gathered, code, source)
        code
    end
    resolve(Compiler.specialize_method(Base._which(signature; interpreter.world)))
    next = 2
    while next <= length(gathered)
        prepare!(gathered[next], resolve)
        next += 2
    end
    return gathered
end

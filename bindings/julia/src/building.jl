# Builds one mode of one function with the launcher, and keeps it until a method changes.

@enum Mode::Cint VALUE GRADIENT DIRECTIONAL

struct Built
    entry::CodeInstance
    request::Handle
    "The code holds their addresses."
    objects::Vector{Any}
end

const BUILT = Base.Lockable(Dict{Tuple{Type,Mode},Built}())

"The launcher that this package was installed with, or else the one on the PATH."
function launcher()
    beside = normpath(@__DIR__, "..", "..", "..", "..", "bin", "ebb")
    found = isfile(beside) ? beside : Sys.which("ebb")
    found === nothing && throw(Error("ebb: the command `ebb` is not on the PATH. Add its folder."))
    return found
end

function link(ir::String, mode::Mode, folder::String)
    source, library = joinpath(folder, "function.ll"), joinpath(folder, "function.so")
    write(source, ir)
    blas = occursin(r"^declare .*64_\("m, ir) ? [dlpath("libblastrampoline")] : []
    command = `$(launcher()) cc -O3 -march=native -fPIC -shared -fno-math-errno
               -DHOST=$(host_address()) -D$mode $source $(joinpath(@__DIR__, "support.c")) $blas
               -lm -o $library`
    messages = IOBuffer()
    success(pipeline(command; stdout = messages, stderr = messages)) ||
        throw(Error("ebb: the function could not be built.\n" * String(take!(messages))))
    return dlsym(dlopen(library), :ebb_julia_request)
end

function build(signature::Type, mode::Mode)
    code = gather_code(signature)
    ir, objects = emit(code)
    return Built(code[1], mktempdir(folder -> link(lower(ir), mode, folder)), objects)
end

function built(signature::Type, mode::Mode)
    @lock BUILT begin
        known = get(BUILT[], (signature, mode), nothing)
        if known === nothing || known.entry.max_world < Base.get_world_counter()
            known = BUILT[][(signature, mode)] = build(signature, mode)
        end
        return known
    end
end

# The functions that a library exports with EBB_EXPORT.

const FORMAT = "ebb-export 1"
const TYPES = Dict("d" => Float64, "f" => Float32, "?" => Bool, "b" => Int8, "B" => UInt8,
    "h" => Int16, "H" => UInt16, "i" => Int32, "I" => UInt32, "l" => Int64, "L" => UInt64,
    "P" => Handle)

struct Parameter
    name::String
    role::String
    type::DataType
    "Each is factor * size + offset. They are in Julia's order, which is the reverse of C's."
    extents::Vector{@NamedTuple{factor::Int, size::String, offset::Int}}
end

function Parameter(line::AbstractString)
    name, role, type, texts... = split(line)
    extent((factor, size, offset)) = (parse(Int, factor), size, parse(Int, offset))
    return Parameter(name, role, TYPES[type], [extent(split(t, ',')) for t in reverse(texts)])
end

is_array(p::Parameter) = p.role in ("in", "out", "inout")
is_given(p::Parameter) = p.role in ("value", "in", "inout")

"A function of a library. It returns its result, and then the arrays that it writes."
struct Exported <: Function
    name::String
    entry::Handle
    parameters::Vector{Parameter}
end

"A library's functions are its properties."
struct Library
    handle::Handle
end

"Opens a library that was built with `ebb cc -fPIC -shared`."
load(path::AbstractString) = Library(dlopen(isfile(path) ? abspath(path) : path))

function Base.getproperty(library::Library, name::Symbol)
    handle = getfield(library, :handle)
    text = dlsym(handle, "ebb_signature_$name"; throw_error = false)
    text === nothing && throw(ArgumentError("ebb: the library does not export '$name'. Put " *
        "EBB_EXPORT($name, ...) from <ebb/export.h> after the function, and build it with ebb."))
    head, lines... = eachsplit(unsafe_string(Cstring(text)), '\n'; keepempty = false)
    head == FORMAT || throw(ArgumentError("ebb: '$name' is exported as '$head', but this " *
        "package reads '$FORMAT'. Use the package of the ebb that built the library."))
    return Exported(String(name), dlsym(handle, "ebb_export_$name"), Parameter.(collect(lines)))
end

"The parameters that a caller passes. An array's shape tells its sizes."
function arguments_of(f::Exported)
    given = filter(is_given, f.parameters)
    return filter(p -> all(extent.size != p.name for q in given for extent in q.extents), given)
end

results_of(f::Exported) = [filter(p -> p.role == "return", f.parameters);
                           filter(p -> p.role in ("out", "inout"), f.parameters)]

"Each parameter's numbers, by name. A single number is an array of no dimensions."
const Frame = Dict{String,Array}

shape_of(p::Parameter, frame::Frame) =
    Tuple(factor * (isempty(size) ? 0 : Int(frame[size][])) + offset
          for (factor, size, offset) in p.extents)

function take(p::Parameter, value)
    isempty(p.extents) && return fill(convert(p.type, value))
    value isa Array{p.type,length(p.extents)} || throw(ArgumentError(
        "ebb: '$(p.name)' must have the type $(Array{p.type,length(p.extents)}), " *
        "not $(typeof(value))."))
    return value
end

function bind(f::Exported, arguments)
    taken = arguments_of(f)
    length(arguments) == length(taken) || throw(ArgumentError(
        "ebb: $(f.name) takes the arguments ($(join((p.name for p in taken), ", ")))."))
    frame = Frame()
    for (p, argument) in zip(taken, arguments)
        array = take(p, argument)
        is_shared = p.role == "inout" || any(other -> Base.mightalias(array, other), values(frame))
        frame[p.name] = is_shared ? copy(array) : array
        for (length, (factor, name, offset)) in zip(size(array), p.extents)
            T = isempty(name) ? nothing : only(q.type for q in f.parameters if q.name == name)
            T === nothing || get!(frame, name, fill(T(max(length - offset, 0) ÷ factor)))
        end
        size(array) == shape_of(p, frame) || throw(DimensionMismatch(
            "ebb: '$(p.name)' has the size $(size(array)), but needs $(shape_of(p, frame))."))
    end
    for p in filter(!is_given, f.parameters)
        frame[p.name] = p.type === Handle ? fill(C_NULL) : zeros(p.type, shape_of(p, frame))
    end
    return frame
end

"`sides` holds a parameter, its derivatives and its role for each variable."
function call!(f::Exported, mode::Mode, frame::Frame, sides = ())
    words = zeros(Word, length(f.parameters))
    GC.@preserve words frame sides begin
        places = Dict{String,Handle}()
        for (i, p) in enumerate(f.parameters)
            places[p.name] = is_array(p) ? pointer(frame[p.name]) : pointer(words, i)
            is_array(p) ? words[i] = Word(places[p.name]) :
                unsafe_store!(Ptr{p.type}(places[p.name]), frame[p.name][])
        end
        request(f.entry, mode, Handle(pointer(words)), Variable[
            Variable(places[p.name], pointer(twin), length(twin), sizeof(p.type), role)
            for (p, twin, role) in sides])
        for p in f.parameters
            p.role == "return" && (frame[p.name][] = unsafe_load(Ptr{p.type}(places[p.name])))
        end
    end
end

plain(array::Array) = ndims(array) == 0 ? array[] : array
one_or_all(arrays) = isempty(arrays) ? nothing : length(arrays) == 1 ? plain(only(arrays)) :
    Tuple(map(plain, arrays))
values_of(f::Exported, frame::Frame) = one_or_all([frame[p.name] for p in results_of(f)])

function (f::Exported)(arguments...)
    frame = bind(f, arguments)
    call!(f, VALUE, frame)
    return values_of(f, frame)
end

function seed_for(p::Parameter, frame::Frame, seed)
    p.type <: Differentiable || throw(ArgumentError("ebb: '$(p.name)' is not real."))
    array = seed === nothing ? zero(frame[p.name]) : copy(take(p, seed))
    size(array) == size(frame[p.name]) || throw(DimensionMismatch(
        "ebb: '$(p.name)' has the size $(size(frame[p.name])), but its vector $(size(array))."))
    return array
end

"""
    value_and_gradient(f::Exported, arguments...; wrt = 1, weights = 1)

The gradient by argument number `wrt`. `weights` has the shape of the first result, and weights it.
"""
value_and_gradient(f::Exported, arguments...; options...) = pull_back(f, arguments; options...)
value_and_gradient(f::Exported, x; options...) = pull_back(f, (x,); options...)

function pull_back(f::Exported, arguments; wrt = 1, weights = 1)
    frame, input, output = bind(f, arguments), arguments_of(f)[wrt], first(results_of(f))
    adjoints = seed_for(input, frame, nothing)
    call!(f, GRADIENT, frame,
          ((input, adjoints, INPUT), (output, seed_for(output, frame, weights), OUTPUT)))
    return plain(frame[output.name]), plain(adjoints)
end

"""
    value_and_directional(f::Exported, arguments..., direction; wrt = 1)

The first result, and its derivative in a direction of argument number `wrt`.
"""
value_and_directional(f::Exported, all...; options...) = push_forward(f, all; options...)
value_and_directional(f::Exported, x, direction; options...) =
    push_forward(f, (x, direction); options...)

function push_forward(f::Exported, (arguments..., direction); wrt = 1)
    frame, input, output = bind(f, arguments), arguments_of(f)[wrt], first(results_of(f))
    tangents = seed_for(output, frame, nothing)
    call!(f, DIRECTIONAL, frame,
          ((input, seed_for(input, frame, direction), INPUT), (output, tangents, OUTPUT)))
    return plain(frame[output.name]), plain(tangents)
end

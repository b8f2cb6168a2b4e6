# The collector of the objects that a request allocates.
#
# Derivatives and snapshots know an object by its address, so Julia's own collector must free none
# while the request lasts. This one frees none either. It hands out a dead object again, for the same
# type. To the engine that is a program which overwrites its buffers, so it needs no rules for it.
#
# Any word that points into an object keeps it alive. A number that does so by chance costs memory.

const Word = UInt
const Extent = UnitRange{Word}

object_at(address::Word) = unsafe_pointer_to_objref(Handle(address))
address_of(@nospecialize object) = Word(@ccall jl_value_ptr(object::Any)::Handle)
word_at(address::Word) = unsafe_load(Ptr{Word}(address))
extent(start, bytes) = Word(start):Word(start)+Word(bytes)-1

mutable struct Object
    const address::Word
    "Where it may hold references."
    const references::Extent
    "The dead objects of its type and size."
    const spares::Vector{Object}
    marked::Bool
end

Base.@kwdef mutable struct Heap
    const in_use::Vector{Object} = []
    const spares::Dict{Tuple{Word,Word},Vector{Object}} = Dict()
    "The objects and the elements of their arrays, sorted at each collection."
    const extents::Vector{Pair{Extent,Object}} = []
    "Objects that Julia has allocated itself, and that may refer to these."
    const holders::Set{Word} = Set()
    "Objects that Julia's own code has seen, and may have kept."
    const lent::Set{Word} = Set()
    "What a collection has yet to read. It is kept, since nothing would free a new one."
    const unread::Vector{Extent} = []
    "How many more bytes must be handed out, before a collection pays."
    credit::Int = 0
end

function find_object(heap::Heap, address::Word)
    at = searchsortedlast(heap.extents, (address:address) => nothing; by = first ∘ first)
    return at > 0 && address in heap.extents[at].first ? heap.extents[at].second : nothing
end

elements_may_refer(T::Type) = !isbitstype(T) && !Base.isbitsunion(T)

function references_in(@nospecialize holder)
    holder isa GenericMemory && elements_may_refer(eltype(holder)) &&
        return extent(holder.ptr, sizeof(holder))
    holder isa Union{GenericMemory,Type,Module,String,Symbol,Core.SimpleVector} && return extent(1, 0)
    return extent(address_of(holder), Core.sizeof(typeof(holder)))
end

"Marks all that the frames of `roots.jl` lead to, and returns the number of words that it has read."
function mark!(heap::Heap, frame::Word)
    (; unread, holders, lent) = heap
    foreach(holder -> push!(unread, references_in(object_at(holder))), holders)
    while frame != 0
        push!(unread, extent(frame + FRAME_HEADER, word_at(frame + 8) - FRAME_HEADER))
        frame = word_at(frame)
    end
    function reach(address::Word)
        object = find_object(heap, address)
        (object === nothing || object.marked) && return
        object.marked = true
        push!(unread, object.references)
    end
    foreach(reach, lent)
    words = length(lent) + length(unread)
    while !isempty(unread)
        references = pop!(unread)
        for offset in 0:8:Int(length(references))-8
            reach(word_at(first(references) + offset))
            words += 1
        end
    end
    return words
end

"To read a word takes a collection about as long as the program takes to fill so many bytes."
const BYTES_PER_WORD_READ = 256
"So little is worth no collection."
const LEAST_CREDIT = 16 << 10

function collect!(heap::Heap, frame::Word)
    issorted(heap.extents; by = first ∘ first) || sort!(heap.extents; by = first ∘ first)
    filter!(holder -> find_object(heap, holder) === nothing, heap.holders)
    heap.credit = LEAST_CREDIT + BYTES_PER_WORD_READ * mark!(heap, frame) + 8 * length(heap.extents)
    foreach(object -> object.marked || push!(object.spares, object), heap.in_use)
    # `filter!` would shrink the vector, and leave its elements to Julia's collector.
    live = 0
    for object in heap.in_use
        object.marked && (heap.in_use[live+=1] = object)
    end
    resize!(heap.in_use, live)
    foreach(((_, object),) -> object.marked = false, heap.extents)
end

"`create(spares)` makes an object if no dead one fits. Without a frame, nothing is collected."
function allocate!(create, heap::Heap, frame::Word, type::Word, bytes::Word)
    spares = get!(Vector{Object}, heap.spares, (type, bytes))
    isempty(spares) && heap.credit <= 0 && frame != 0 && collect!(heap, frame)
    object = isempty(spares) ? create(spares) : pop!(spares)
    heap.credit -= Int(bytes) + 16
    push!(heap.in_use, object)
    return object.address
end

function new_object!(heap::Heap, frame::Word, bytes::Word, type::Word)
    allocate!(heap, frame, type, bytes) do spares
        address = @ccall jl_gc_alloc_typed(Core.getptls()::Handle, bytes::Word, type::Word)::Word
        object = Object(address, extent(address, bytes), spares, false)
        push!(heap.extents, extent(address, max(bytes, 1)) => object)
        return object
    end
end

"Elements come in eight sizes for each power of two, so that arrays of changing lengths are reused."
size_class(bytes::Word) = (step = max(prevpow(2, bytes | 1) ÷ 8, 8); cld(bytes, step) * step)

"The caller sets the length, and clears any references."
function new_memory!(heap::Heap, frame::Word, wanted::Word, type::Word)
    bytes = size_class(wanted)
    allocate!(heap, frame, type, bytes) do spares
        address = @ccall jl_alloc_genericmemory_unchecked(Core.getptls()::Handle, bytes::Word,
                                                          type::Word)::Word
        elements = extent(word_at(address + 8), bytes)
        refers = elements_may_refer(eltype(object_at(type)))
        object = Object(address, refers ? elements : extent(1, 0), spares, false)
        push!(heap.extents, extent(address, 16) => object, elements => object)
        return object
    end
end

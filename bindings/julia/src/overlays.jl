# The methods that take the place of Julia's own in a function that is differentiated.

Base.Experimental.@MethodTable OVERLAYS
# A consistent one gives what Julia's own does, so constants may be folded with that.
using Base.Experimental: @consistent_overlay, @overlay

"Checkpoints the loop whose body begins with this call, with so many snapshots."
checkpoint_binomial(snapshots::Integer) = nothing
"Checkpoints the loop whose body begins with this call, with a snapshot every so many steps."
checkpoint_periodic(period::Integer) = nothing
"Checkpoints the loop whose body begins with this call, within so many bytes."
checkpoint_within(bytes::Integer) = nothing

for (marker, T) in (:checkpoint_binomial => Cint, :checkpoint_periodic => Cint,
                    :checkpoint_within => Csize_t)
    @eval @overlay OVERLAYS @inline $marker(count::Integer) =
        ccall($("extern ebb_$marker"), llvmcall, Cvoid, ($T,), clamp(count, $T))
end

# Julia computes these from the bits of their arguments, whereas ebb has rules for libm's. Each
# comes with the test for a DomainError.
const ELEMENTARY = [
    (:exp, :expm1, :exp2, :exp10, :cbrt, :atan, :sinh, :cosh, :tanh, :asinh) => :(false),
    (:sin, :cos, :tan) => :(isinf(x)),
    (:log, :log2, :log10) => :(x < 0),
    (:log1p,) => :(x < -1),
    (:asin, :acos, :atanh) => :(abs(x) > 1),
    (:acosh,) => :(x < 1),
]

@noinline outside_domain(x, f::Symbol) = throw(DomainError(x, "$f has no real result here."))

for (T, suffix) in (Float64 => "", Float32 => "f")
    libm(name, types, args...) =
        :(ccall($("extern $name$suffix"), llvmcall, $T, ($(types...),), $(args...)))
    for (names, invalid) in ELEMENTARY, name in names
        @eval @consistent_overlay OVERLAYS @inline function Base.$name(x::$T)
            $invalid && outside_domain(x, $(QuoteNode(name)))
            return $(libm(name, (T,), :x))
        end
        if (fast = get(Base.FastMath.fast_op, name, nothing)) !== nothing
            @eval @consistent_overlay OVERLAYS Base.FastMath.$fast(x::$T) = $(libm(name, (T,), :x))
        end
    end
    for (name, symbol) in (:atan => :atan2, :hypot => :hypot, :rem => :fmod)
        @eval @consistent_overlay OVERLAYS Base.$name(x::$T, y::$T) = $(libm(symbol, (T, T), :x, :y))
    end
    @eval begin
        @consistent_overlay OVERLAYS @inline function Base.:^(x::$T, y::$T)
            x < 0 && !isinteger(y) && outside_domain(x, :^)
            return $(libm(:pow, (T, T), :x, :y))
        end
        @consistent_overlay OVERLAYS Base.:^(x::$T, n::Integer) = $(libm(:pow, (T, T), :x, :($T(n))))
        @consistent_overlay OVERLAYS Base.ldexp(x::$T, n::Integer) =
            $(libm(:ldexp, (T, Cint), :x, :(clamp(n, Cint))))
        @consistent_overlay OVERLAYS Base.frexp(x::$T) =
            (n = iszero(x) || !isfinite(x) ? 0 : exponent(x) + 1; (ldexp(x, -n), n))
        @consistent_overlay OVERLAYS Base.significand(x::$T) = 2 * frexp(x)[1]
        @consistent_overlay OVERLAYS Base.fma(x::$T, y::$T, z::$T) = Core.Intrinsics.fma_float(x, y, z)
        @consistent_overlay OVERLAYS Base.sincos(x::$T) = (sin(x), cos(x))
        @consistent_overlay OVERLAYS Base.sinpi(x::$T) = sin($T(pi) * rem(x, 2))
        @consistent_overlay OVERLAYS Base.cospi(x::$T) = cos($T(pi) * rem(x, 2))
        @consistent_overlay OVERLAYS Base.sincospi(x::$T) = (sinpi(x), cospi(x))
        @consistent_overlay OVERLAYS Base.sind(x::$T) = sinpi(x / 180)
        @consistent_overlay OVERLAYS Base.cosd(x::$T) = cospi(x / 180)
    end
end

# For elements that hold references, Julia's runtime would do the copying unseen.
@consistent_overlay OVERLAYS function Base.unsafe_copyto!(to::MemoryRef{T}, from::MemoryRef{T}, n) where {T}
    n == 0 && return to
    @boundscheck memoryref(to, n), memoryref(from, n)
    if isbitstype(T)
        Base.memmove(pointer(to), pointer(from), Base.aligned_sizeof(T) * n)
    else
        for i in (pointer(to) <= pointer(from) ? (1:1:n) : (n:-1:1))
            source = memoryref(from, i)
            isassigned(source) && (memoryref(to, i)[] = source[])
        end
    end
    return to
end

"Stands before a call that Julia itself runs, once and with no derivative. See `host.jl`."
function natively end

@inline call_natively(f::F, args::Vararg{Any,N}) where {F,N} =
    Base.inferencebarrier(natively)(f, args...)

# Printing changes no number of the program's.
for name in (:print, :println, :show, :flush)
    @eval @overlay OVERLAYS @inline Base.$name(args...) = (call_natively(Base.$name, args...); nothing)
end

# Julia sorts reals as integers, which have no derivative.
@consistent_overlay OVERLAYS Base.Sort.UIntMappable(::Type{<:Differentiable}, ::Base.Ordering) = nothing
@consistent_overlay OVERLAYS Base.Sort._sort!(v::AbstractVector, a::Base.Sort.IEEEFloatOptimization,
                                              order::Base.Ordering, options) =
    Base.Sort._sort!(v, a.next, order, options)

"The value of the first, with the derivative of the second."
graft(value::Float64, x) = value + (x - ccall("extern ebb_detach", llvmcall, Float64, (Float64,), x))
graft(value::Base.TwicePrecision, x) = Base.TwicePrecision(graft(value.hi, x), value.lo)

"Julia rebuilds the ends of a range from fractions of integers, which have no derivative."
function range_by(f::F, start::T, step, args::Vararg{Any,N}) where {F,T,N}
    Wide = T === Float64 ? Base.TwicePrecision{Float64} : Float64
    r = call_natively(f, args...)::StepRangeLen{T,Wide,Wide,Int}
    return typeof(r)(graft(r.ref, Float64(start + (r.offset - 1) * step)),
                     graft(r.step, Float64(step)), r.len, r.offset)
end

for T in (Float64, Float32)
    @eval begin
        @consistent_overlay OVERLAYS Base.:(:)(start::$T, step::$T, stop::$T) =
            range_by(:, start, step, start, step, stop)
        @consistent_overlay OVERLAYS Base.range_start_step_length(start::$T, step::$T, n::Integer) =
            range_by(Base.range_start_step_length, start, step, start, step, Int(n))
        @consistent_overlay OVERLAYS Base.range_start_stop_length(start::$T, stop::$T, n::Integer) =
            range_by(Base.range_start_stop_length, start, (stop - start) / max(n - 1, 1), start, stop,
                     Int(n))
    end
end

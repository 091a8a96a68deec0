"""The functions that the compiler knows."""

import triton.language as tl

from gems.triton.libdevice._define import INTEGER, REAL, by_exponent, extern

acos = extern("acos", REAL)
acosh = extern("acosh", REAL)
asin = extern("asin", REAL)
asinh = extern("asinh", REAL)
atan = extern("atan", REAL)
atanh = extern("atanh", REAL)
cbrt = extern("cbrt", REAL)
ceil = extern("ceil", REAL)
cos = extern("cos", REAL)
cosh = extern("cosh", REAL)
cospi = extern("cospi", REAL)
erf = extern("erf", REAL)
erfc = extern("erfc", REAL)
exp = extern("exp", REAL)
exp10 = extern("exp10", REAL)
exp2 = extern("exp2", REAL)
expm1 = extern("expm1", REAL)
floor = extern("floor", REAL)
j0 = extern("j0", REAL)
j1 = extern("j1", REAL)
lgamma = extern("lgamma", REAL)
log = extern("log", REAL)
log10 = extern("log10", REAL)
log1p = extern("log1p", REAL)
log2 = extern("log2", REAL)
rint = extern("rint", REAL)
round = extern("round", REAL)
rsqrt = extern("rsqrt", REAL)
sin = extern("sin", REAL)
sinh = extern("sinh", REAL)
sinpi = extern("sinpi", REAL)
sqrt = extern("sqrt", REAL)
tan = extern("tan", REAL)
tanh = extern("tanh", REAL)
tgamma = extern("tgamma", REAL)
trunc = extern("trunc", REAL)
y0 = extern("y0", REAL)
y1 = extern("y1", REAL)

atan2 = extern("atan2", REAL, REAL)
copysign = extern("copysign", REAL, REAL)
fmod = extern("fmod", REAL, REAL)
hypot = extern("hypot", REAL, REAL)
nextafter = extern("nextafter", REAL, REAL)
pow = by_exponent(extern("pow", REAL, REAL), extern("pow", REAL, tl.int32))
remainder = extern("remainder", REAL, REAL)

fma = extern("fma", REAL, REAL, REAL)
ilogb = extern("ilogb", REAL, result=tl.int32)
ldexp = extern("ldexp", REAL, tl.int32)

brev = extern("brev", INTEGER)
clz = extern("clz", INTEGER, result=tl.int32)
popc = extern("popc", INTEGER, result=tl.int32)

fast_cosf = cos
fast_exp10f = exp10
fast_expf = exp
fast_log10f = log10
fast_log2f = log2
fast_logf = log
fast_powf = pow
fast_sinf = sin
fast_tanf = tan
fast_tanhf = tanh
fma_rn = fma
nearbyint = rint
rsqrt_rn = rsqrt
scalbn = ldexp
sqrt_rn = sqrt

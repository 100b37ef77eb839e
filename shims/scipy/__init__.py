"""The names that SciPy has moved since 1.1, and a `scipy` for `scipy.misc` where there is none."""

from tf1compat.shims._core import Gone, Package, moved

# SciPy repeated all of NumPy's names. These are the usual ones.
_FROM_NUMPY = """absolute all amax amin any append arange arctan arctan2 argmax argmin argsort
    around array asarray average ceil clip column_stack concatenate conj convolve corrcoef cos cov
    cumsum diag diff dot empty exp eye float32 float64 floor histogram hstack identity imag inf
    int16 int32 int64 interp isinf isnan linspace load loadtxt maximum mean median meshgrid mgrid
    minimum multiply nan ndarray newaxis nonzero ones ones_like outer percentile pi polyfit polyval
    prod random real repeat reshape save savetxt shape sign sin size sort square squeeze std
    subtract sum tan tanh tile transpose uint8 unique var vstack where zeros zeros_like"""
_WINDOWS = """barthann bartlett blackman blackmanharris bohman boxcar chebwin cosine exponential
    flattop gaussian general_gaussian hamming hann hanning=hann kaiser nuttall parzen triang
    tukey"""

SHIMS = [
    Package("scipy", [], "SciPy itself, which is not installed"),
    *moved("scipy", "numpy", _FROM_NUMPY),
    # These gave complex numbers for arguments outside their real range.
    *moved("scipy", "numpy:emath", "arccos arcsin log log10 log2 power sqrt"),
    *moved("scipy", "numpy.random", "rand randn"),
    *moved("scipy", "numpy.fft", "ifft"),
    *moved("scipy.linalg", "numpy", "kron tri tril triu"),
    *moved("scipy.linalg", "scipy.linalg", "pinv2=pinv"),
    *moved("scipy.signal", "scipy.signal.windows", _WINDOWS),
    Gone("scipy.signal.cwt", "cwt, of the package PyWavelets"),
    Gone("scipy.special.sph_harm", "scipy.special.sph_harm_y"),
]

"""librosa 0.6."""

import functools
import os
import tempfile
from unittest import mock

import numpy as np

from tests.parity.shims.results import ramp

TOLERANCE = 1e-4
SOUND = ramp(900) * np.linspace(0.1, 0.9, 900, dtype=np.float32) + ramp(900, 3)[:, 0] / 10


def without_compiling(computation):
    """librosa compiles its ufuncs as it loads, which takes a minute. These tests call few."""

    def at_first_call(decorator):
        def decorate(function, args, kwargs):
            build = functools.lru_cache(None)(lambda: decorator(*args, **kwargs)(function))
            return lambda *a, **k: build()(*a, **k)

        return lambda *args, **kwargs: lambda function: decorate(function, args, kwargs)

    @functools.wraps(computation)
    def compute():
        import numba

        lazy = {name: at_first_call(getattr(numba, name)) for name in ("vectorize", "guvectorize")}
        with mock.patch.multiple(numba, **lazy), mock.patch.object(numba.config, "DISABLE_JIT", 1):
            import librosa

            return computation(librosa)

    return compute


def digest(array):
    weights = np.cos(np.arange(array.size)).reshape(array.shape)
    return [array.shape, (np.abs(array) * weights).sum(), np.abs(array).max()]


@without_compiling
def removed_functions(librosa):
    from scipy.io import wavfile

    def saved(samples, **options):
        with tempfile.TemporaryDirectory() as folder:
            librosa.output.write_wav(os.path.join(folder, "a.wav"), samples, 8000, **options)
            return wavfile.read(os.path.join(folder, "a.wav"))

    stereo, spectrogram = np.stack([SOUND, SOUND / 2]), np.abs(ramp(5, 3))
    return [
        librosa.feature.rmse(SOUND, frame_length=400),
        librosa.feature.rmse(stereo, None, 400, 300, False),
        librosa.feature.rmse(S=spectrogram),
        librosa.filters.dct(3, 4),
        [[digest(y), rate] for rate, y in (saved(SOUND), saved(stereo, norm=True))],
    ]


@without_compiling
def positional_arguments(librosa):
    spectrum = librosa.stft(SOUND, 128, 32, 64)
    results = [
        spectrum,
        librosa.istft(spectrum, 32, 64),
        librosa.filters.mel(8000, 128, n_mels=5),
        librosa.filters.mel(8000, 128, 5, 100, 3000, True, 1),
        librosa.feature.melspectrogram(SOUND, 8000, None, 128, 32, n_mels=5),
        librosa.feature.mfcc(SOUND, 8000, n_mfcc=4, n_fft=128, n_mels=8),
        librosa.feature.delta(ramp(2, 9), 3, 2),
        librosa.power_to_db(np.abs(spectrum), np.max),
        librosa.util.frame(SOUND, 100, 50),
        librosa.util.pad_center(SOUND, 1000),
        librosa.frames_to_time([1, 2], 8000, 32),
    ]
    return [digest(result) for result in results]


COMPUTATIONS = [removed_functions, positional_arguments]

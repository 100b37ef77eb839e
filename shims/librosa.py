"""The names and forms of call of librosa 0.6, with its values.

Since 0.10, nearly every option is keyword-only. Each function is changed in the module that
defines it, because librosa loads those on first use, and that takes seconds.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from tf1compat.shims._calls import old_call
from tf1compat.shims._core import Alias, Gone, Package, Wrap, moved, record


def write_wav(path: Any, y: np.ndarray, sr: int, norm: bool = False) -> None:
    """Writes floats of shape (n,) or (2, n) as a WAV file. `norm` scales the peak to 1."""
    from librosa import ParameterError, util
    from scipy.io import wavfile

    util.valid_audio(y)
    if y.ndim > 2:
        raise ParameterError(f"audio must have 1 or 2 axes, not shape {y.shape}")
    samples = util.normalize(y, norm=np.inf, axis=None) if norm else y
    wavfile.write(path, sr, samples.T if samples.ndim == 2 and len(samples) == 2 else samples)


def rmse(
    y: np.ndarray | None = None,
    S: np.ndarray | None = None,
    frame_length: int = 2048,
    hop_length: int = 512,
    center: bool = True,
    pad_mode: str = "reflect",
) -> np.ndarray:
    """The root mean square of each frame of the samples `y`, or of the spectrogram `S`."""
    from librosa import feature, to_mono

    if (y is None) == (S is None):
        raise ValueError("rmse needs either y or S")
    if S is not None:
        # Today's `rms` rescales a spectrogram to match the samples.
        return np.sqrt(np.mean(np.abs(S) ** 2, axis=0, keepdims=True))
    options = {"frame_length": frame_length, "hop_length": hop_length, "center": center}
    samples = to_mono(y)
    return feature.rms(y=samples, pad_mode=pad_mode, dtype=samples.dtype, **options)


def logamplitude(
    S: np.ndarray,
    ref: Any = 1.0,
    amin: float = 1e-10,
    top_db: float | None = 80.0,
    ref_power: Any = None,
) -> np.ndarray:
    """Power in decibels. `ref_power` is an older name of `ref`."""
    from librosa import power_to_db

    return power_to_db(S, ref=ref if ref_power is None else ref_power, amin=amin, top_db=top_db)


def dct(n_filters: int, n_input: int) -> np.ndarray:
    """The first `n_filters` rows of the orthonormal DCT-II matrix."""
    angles = np.outer(np.arange(n_filters), np.arange(n_input) + 0.5) * np.pi / n_input
    basis = np.cos(angles) * np.sqrt(2 / n_input)
    basis[0] /= np.sqrt(2)
    return basis


def accept_old_mel(stock: Callable[..., np.ndarray]) -> Callable[..., np.ndarray]:
    """A `mel` that takes positional arguments. With those, `norm=1` is today's "slaney"."""

    def old(
        sr: float,
        n_fft: int,
        n_mels: int = 128,
        fmin: float = 0.0,
        fmax: float | None = None,
        htk: bool = False,
        norm: Any = 1,
        **options: Any,
    ) -> np.ndarray:
        record("librosa.filters.mel")
        options.update(fmin=fmin, fmax=fmax, htk=htk, norm="slaney" if norm == 1 else norm)
        return stock(sr=sr, n_fft=n_fft, n_mels=n_mels, **options)

    @functools.wraps(stock)
    def mel(*args: Any, **kwargs: Any) -> np.ndarray:
        return old(*args, **kwargs) if args else stock(**kwargs)

    return mel


# The old order of each function's parameters, as far as librosa 0.6 and 0.7 agree on it.
_ORDERS = {
    "beat.beat_track": "y sr onset_envelope hop_length start_bpm tightness trim bpm",
    "core.audio.autocorrelate": "y max_size axis",
    "core.audio.get_duration": "y sr S n_fft hop_length center filename",
    "core.audio.load": "path sr mono offset duration dtype res_type",
    "core.audio.resample": "y orig_sr target_sr res_type fix scale",
    "core.convert.fft_frequencies": "sr n_fft",
    "core.convert.frames_to_samples": "frames hop_length n_fft",
    "core.convert.frames_to_time": "frames sr hop_length n_fft",
    "core.convert.hz_to_mel": "frequencies htk",
    "core.convert.mel_frequencies": "n_mels fmin fmax htk",
    "core.convert.mel_to_hz": "mels htk",
    "core.convert.samples_to_frames": "samples hop_length n_fft",
    "core.convert.samples_to_time": "samples sr",
    "core.convert.time_to_frames": "times sr hop_length n_fft",
    "core.convert.time_to_samples": "times sr",
    "core.spectrum.amplitude_to_db": "S ref amin top_db",
    "core.spectrum.db_to_amplitude": "S_db ref",
    "core.spectrum.db_to_power": "S_db ref",
    "core.spectrum.istft": "stft_matrix hop_length win_length window center dtype length",
    "core.spectrum.magphase": "D power",
    "core.spectrum.phase_vocoder": "D rate hop_length",
    "core.spectrum.power_to_db": "S ref amin top_db",
    "effects.pitch_shift": "y sr n_steps bins_per_octave",
    "effects.split": "y top_db ref frame_length hop_length",
    "effects.time_stretch": "y rate",
    "effects.trim": "y top_db ref frame_length hop_length",
    "feature.spectral.chroma_cens": "y sr C hop_length fmin tuning n_chroma n_octaves",
    "feature.spectral.chroma_cqt": "y sr C hop_length fmin norm threshold tuning n_chroma",
    "feature.spectral.tonnetz": "y sr chroma",
    "feature.spectral.zero_crossing_rate": "y frame_length hop_length center",
    "feature.utils.delta": "data width order axis",
    "feature.utils.stack_memory": "data n_steps delay",
    "filters.window_sumsquare": "window n_frames hop_length win_length n_fft dtype norm",
    "onset.onset_detect": "y sr onset_envelope hop_length backtrack energy units",
    "onset.onset_strength": "y sr S lag max_size",
    "util.files.find_files": "directory ext recurse case_sensitive limit offset",
    "util.utils.buf_to_float": "x n_bytes dtype",
    "util.utils.fix_length": "data size axis",
    "util.utils.normalize": "S norm axis threshold fill",
    "util.utils.pad_center": "data size axis",
    "util.utils.peak_pick": "x pre_max post_max pre_avg post_avg delta wait",
}
# The same for functions that padded a signal by reflection, and now pad it with zeros.
_REFLECTING = {
    "core.constantq.cqt": "y sr hop_length fmin n_bins bins_per_octave tuning filter_scale norm",
    "core.pitch.piptrack": "y sr S n_fft hop_length fmin fmax threshold",
    "core.spectrum.stft": "y n_fft hop_length win_length window center dtype pad_mode",
    "feature.spectral.chroma_stft": "y sr S norm n_fft hop_length",
    "feature.spectral.melspectrogram": "y sr S n_fft hop_length",
    "feature.spectral.mfcc": "y sr S n_mfcc dct_type norm",
    "feature.spectral.rms": "y S frame_length hop_length center pad_mode",
    "feature.spectral.spectral_bandwidth": "y sr S n_fft hop_length",
    "feature.spectral.spectral_centroid": "y sr S n_fft hop_length",
    "feature.spectral.spectral_contrast": "y sr S n_fft hop_length",
    "feature.spectral.spectral_flatness": "y S n_fft hop_length",
    "feature.spectral.spectral_rolloff": "y sr S n_fft hop_length",
}

SHIMS = [
    *(old_call(f"librosa.{name}", order) for name, order in _ORDERS.items()),
    *(
        old_call(f"librosa.{name}", order, defaults={"pad_mode": "reflect"})
        for name, order in _REFLECTING.items()
    ),
    old_call(
        "librosa.util.utils.frame",
        "y frame_length hop_length",
        defaults={"frame_length": 2048, "hop_length": 512},
    ),
    Wrap("librosa.filters.mel", accept_old_mel, "the same call, with keywords"),
    Package("librosa.output", [], "the package soundfile"),
    Alias("librosa.output.write_wav", write_wav, "write, of the package soundfile"),
    Alias("librosa.feature.rmse", rmse, "librosa.feature.rms"),
    Alias("librosa.filters.dct", dct, "scipy.fft.dct"),
    Alias("librosa.logamplitude", logamplitude, "librosa.power_to_db"),
    Alias("librosa.core.logamplitude", logamplitude, "librosa.power_to_db"),
    *moved("librosa", "librosa.sequence", "dtw"),
    *moved("librosa.core", "librosa.sequence", "dtw"),
    Gone("librosa.ifgram", "librosa.reassigned_spectrogram"),
    Gone("librosa.display.waveplot", "librosa.display.waveshow"),
    Gone("librosa.util.example_audio_file", "librosa.example"),
]

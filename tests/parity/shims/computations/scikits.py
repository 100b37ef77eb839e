"""scikit-image 0.15 and scikit-learn 0.19."""

import os
import tempfile

import numpy as np

from tests.parity.shims.results import outcome, ramp

TOLERANCE = 1e-6
COLOUR = (ramp(12, 12, 3).astype(float) + 1) / 2
BLURRED = (COLOUR + np.roll(COLOUR, 1, 0) / 3) * 0.75
LABELS = np.array([0, 0, 1, 1, 1, 2, 0, 1, 2, 2, 0, 1, 1])
GUESSES = np.roll(LABELS, 1)


def digest(array):
    weights = np.cos(np.arange(array.size)).reshape(array.shape)
    return [str(array.dtype), array.shape, (array * weights).sum()]


def image_comparisons():
    from skimage.measure import compare_mse, compare_nrmse, compare_psnr, compare_ssim

    results = []
    for scale, dtype in (1, float), (1, np.float32), (255, np.uint8):
        a, b = (COLOUR * scale).astype(dtype), (BLURRED * scale).astype(dtype)
        results += [
            [compare_ssim(a[..., 0], b[..., 0]), compare_ssim(a, b, multichannel=True)],
            compare_ssim(a, b, None, False, scale, True, True, use_sample_covariance=False),
            [compare_psnr(a, b), compare_psnr(a, b, 300), compare_mse(a, b)],
            [compare_nrmse(a, b), compare_nrmse(a, b, "min-max")],
        ]
    return results


def image_functions():
    from skimage import color, draw, filters, measure, morphology, transform, util

    grey, dots = COLOUR[..., 0], np.eye(3, dtype=int)
    return [
        [digest(color.rgb2grey(x)) for x in (COLOUR, grey, np.dstack([COLOUR, grey]))],
        digest(transform.rescale(COLOUR, 2, multichannel=True, anti_aliasing=False)),
        digest(filters.gaussian(COLOUR, 1, multichannel=True)),
        digest(filters.median((grey * 255).astype(np.uint8), selem=np.ones((3, 3)))),
        digest(morphology.dilation(grey, selem=np.ones((3, 3)))),
        [measure.label(dots, neighbors=count) for count in (4, 8)],
        [draw.circle(1, 1, 1.5, (2, 3)), util.pad([1], 1, "constant")],
    ]


def image_files():
    from skimage import io

    def saved(array):
        with tempfile.TemporaryDirectory() as folder:
            io.imsave(os.path.join(folder, "a.png"), array)
            return digest(io.imread(os.path.join(folder, "a.png")))

    halves = np.array([[0, 0.5], [0.1, 1]])
    return [saved(x) for x in (COLOUR, COLOUR[..., :1], COLOUR * 2 - 1, COLOUR * 200, halves)]


def splitters():
    from sklearn import cross_validation as old
    from sklearn.naive_bayes import GaussianNB

    folds = [
        old.KFold(7, 3),
        old.KFold(7, n_folds=2, shuffle=True, random_state=1),
        old.StratifiedKFold(LABELS, 4),
        old.StratifiedKFold(LABELS, 2, True, 1),
        old.LeaveOneOut(2),
        old.ShuffleSplit(7, 2, 0.3, random_state=1),
        old.StratifiedShuffleSplit(LABELS, 2, 0.3, random_state=1),
    ]
    return [
        [[len(splits), list(splits)] for splits in folds],
        old.train_test_split(np.arange(7), test_size=0.3, random_state=1),
        old.cross_val_score(GaussianNB(), ramp(13, 2), LABELS),
        outcome(old.StratifiedKFold, LABELS, 9),
    ]


def scores():
    from sklearn import metrics
    from sklearn.metrics.classification import accuracy_score

    tags, guessed = np.array([[1, 1], [0, 0], [1, 0]]), np.array([[1, 0], [0, 0], [0, 1]])
    return [
        metrics.confusion_matrix(LABELS, GUESSES, [2, 0]),
        metrics.f1_score(LABELS, GUESSES, None, 1, "macro"),
        accuracy_score(LABELS, GUESSES, False),
        metrics.jaccard_similarity_score(LABELS, GUESSES),
        [metrics.jaccard_similarity_score(tags, guessed, mean) for mean in (True, False)],
    ]


def preparation():
    from sklearn import preprocessing
    from sklearn.externals import joblib
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.utils.class_weight import compute_class_weight
    from sklearn.utils.linear_assignment_ import linear_assignment

    return [
        preprocessing.Imputer(strategy="median").fit_transform([[1, np.nan], [3, 4], [np.nan, 8]]),
        preprocessing.OneHotEncoder(sparse=False).fit_transform([[0], [2]]),
        preprocessing.OneHotEncoder(n_values=3, sparse=False).fit_transform([[0], [2]]),
        preprocessing.normalize([[1, 2], [3, 2]], "l1", 0),
        compute_class_weight("balanced", np.arange(3), LABELS),
        [linear_assignment(ramp(*shape)) for shape in [(3, 2), (2, 4), (0, 2)]],
        TfidfVectorizer().fit(["bb aa"]).get_feature_names(),
        callable(joblib.dump),
    ]


COMPUTATIONS = [image_comparisons, image_functions, image_files, splitters, scores, preparation]

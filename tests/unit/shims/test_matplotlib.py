import numpy as np
import scipy.misc


def test_matplotlib_still_draws():
    from matplotlib import cm, figure

    picture = figure.Figure(figsize=(1, 1), dpi=20)
    picture.figimage(np.ones((20, 20)), cmap=cm.get_cmap("gray"), vmin=1, vmax=2)
    picture.savefig("black.png")
    assert scipy.misc.imread("black.png", mode="L").max() == 0

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from scopeline.overlay import lettering


def written(size):
    lettering.write(canvas := np.zeros((60, 600, 4), np.uint8), "b 6.60 cm " * 4, (4, 40), size)
    return canvas.tobytes()


def test_two_threads_write_as_one_does():
    sizes = [12, 26] * 150
    with ThreadPoolExecutor(2) as pool:
        together = [*pool.map(written, sizes)]
    assert sum(one != written(size) for one, size in zip(together, sizes, strict=True)) == 0

import torch
from hypothesis import given
from hypothesis import strategies as st

from fsbench.training.augment import augment


def test_crops_and_flips_move_whole_pixels():
    torch.manual_seed(0)
    image = torch.rand(3, 16, 16)
    windows = {}
    for flipped in (False, True):
        for down in range(-2, 3):
            for across in range(-2, 3):
                moved = image.roll((down, across), (1, 2))
                windows[flipped, down, across] = (moved.flip(2) if flipped else moved)[:, 2:-2, 2:-2]
    drawn = set()
    for result in augment(image.repeat(500, 1, 1, 1), ["crop", "flip"])[..., 2:-2, 2:-2]:
        drawn.add(next(key for key, window in windows.items() if torch.allclose(result, window, atol=1e-5)))
    assert drawn == set(windows)


@given(st.sets(st.sampled_from(["crop", "flip", "resized-crop", "affine", "jitter"])), st.sampled_from([1, 3]))
def test_images_keep_their_shape_and_range(names, channels):
    torch.manual_seed(0)
    images = torch.rand(8, channels, 12, 12)
    result = augment(images.clone(), names)
    assert result.shape == images.shape and result.min() >= 0 and result.max() <= 1
    assert torch.equal(result, images) == (not names)

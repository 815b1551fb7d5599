"""What data a timm model has seen, as its tag tells: `a1_in1k`, or `laion2b_ft_in1k`."""

UNKNOWN = "unknown"
# By a word of the tag. A model that is distilled from another has seen the teacher's data too.
DATA = {
    "in1k": ["imagenet-1k"],
    "in12k": ["imagenet-12k"],
    "in21k": ["imagenet-21k"],
    "inw21k": ["imagenet-21k"],
    "in22k": ["imagenet-22k"],
    "dino": ["imagenet-1k"],
    "mae": ["imagenet-1k"],
    "fcmae": ["imagenet-1k"],
    "ssld": ["imagenet-22k"],
    "lvd142m": ["lvd-142m", "imagenet-22k"],
    "lvd1689m": ["lvd-1689m", "imagenet-22k"],
    "m30m": ["merged-30m", "imagenet-21k"],
    "m38m": ["merged-38m", "imagenet-21k"],
    "merged2b": ["merged-2b"],
    "openai": ["wit-400m"],
    "laion400m": ["laion-400m"],
    "laion2b": ["laion-2b"],
    "laiona": ["laion-aesthetic"],
    "datacompxl": ["datacomp-1b"],
    "datacomp1b": ["datacomp-1b"],
    "dfn2b": ["dfn-2b"],
    "dfn5b": ["dfn-5b"],
    "metaclip": ["metaclip"],
    "metaclip2": ["metaclip"],
    "webli": ["webli"],
    "cc12m": ["cc-12m"],
    "yfcc15m": ["yfcc-15m"],
    "yfcc100m": ["yfcc-100m"],
    "jft": ["jft-300m"],
    "ig1b": ["instagram"],
    "swag": ["instagram"],
    "seer": ["instagram"],
    "sa1b": ["sa-1b"],
    "sat493m": ["sat-493m"],
}


def data_of(tag: str) -> tuple[str, ...]:
    """Never empty: a tag that names no data stands for unknown data."""
    return tuple(dict.fromkeys(name for word in tag.split("_") for name in DATA.get(word, []))) or (UNKNOWN,)

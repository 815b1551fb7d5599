from fsbench_plugins.methods.parts.tuning import TunedPrototypes


class Finetune(TunedPrototypes):
    """Fine-tuning a cosine head that starts from the prototypes.

    Adam minimises the support's cross-entropy. This is Baseline++ with the start, the optimiser and the defaults that
    EasyFSL gives it; `baseline-plus-plus` follows the paper.
    """

    citation = "Chen, Liu, Kira, Wang and Huang. A Closer Look at Few-shot Classification. ICLR 2019."
    batch_bytes = 32 * 2**20

# Hosoda et al., Frontiers in Neuroscience 2024. docs/class-addition.md explains it.
# `fsbench run studies/class-addition.yaml` runs the reduced study, and `--all` adds the full one.
default: [cifar10-transfer, cifar100-addition]

backbones:
  EfficientNet-B0: {backbone: {name: timm, model: efficientnet_b0.ra_in1k}}
  ViT-S/16: {backbone: {name: timm, model: vit_small_patch16_224.augreg_in21k_ft_in1k}}
  ViT-B/32: {backbone: {name: timm, model: vit_base_patch32_224.augreg_in21k_ft_in1k}}
  ResNet-50: {backbone: {name: torchvision, model: resnet50.IMAGENET1K_V1}}

benchmarks:
  cifar10-transfer:
    title: DONE, transfer to CIFAR-10
    description: >-
      The ImageNet head of a frozen backbone is replaced by one for CIFAR-10, from 1, 10 or 100 images a class. Each of
      100 trials is scored on all 10,000 test images.


      Departures from the paper: shots are drawn from 200 training images a class and not 5,000, there is no 1000-shot
      setting, and features are computed in bf16. The weights are timm's and not Keras's, and the ViT is ViT-S/16 and
      not ViT-B/32. SGD runs on every trial, where the paper ran it at 1 shot on the one that gave DONE's median.
    out: class-addition
    dataset: cifar10
    protocol: {name: class-addition, mode: transfer, shots: [1, 10, 100], trials: 100, shot_pool: 200}
    metrics: [median accuracy, accuracy]
    precision: bf16
    entries:
      - &done-efficientnet
        {label: DONE / EfficientNet-B0, method: done, backbone: EfficientNet-B0, published: {1-shot transfer: 47.6}}
      - &rank-mean-efficientnet
        {label: DONE (rank mean) / EfficientNet-B0, method: {name: done, reference: rank_mean}, backbone: EfficientNet-B0}
      - &imprinting-efficientnet {label: Imprinting / EfficientNet-B0, method: imprinting, backbone: EfficientNet-B0}
      - &sgd-efficientnet {label: SGD / EfficientNet-B0, method: sgd-head, backbone: EfficientNet-B0}
      - label: DONE / ViT-S
        method: done
        backbone: ViT-S/16
        published: {1-shot transfer: 68.2}
        note: The published figure is for ViT-B/32.
      - {label: DONE (rank mean) / ViT-S, method: {name: done, reference: rank_mean}, backbone: ViT-S/16}
      - {label: Imprinting / ViT-S, method: imprinting, backbone: ViT-S/16}
      - {label: SGD / ViT-S, method: sgd-head, backbone: ViT-S/16}
      - {label: SGD from DONE / ViT-S, method: {name: sgd-head, init: done}, backbone: ViT-S/16}
    claims:
      - {says: DONE does better on a ViT, better: DONE / ViT-S, than: DONE / EfficientNet-B0, setting: 1-shot transfer}
      - says: SGD beats DONE with many shots, on EfficientNet
        better: SGD / EfficientNet-B0
        than: DONE / EfficientNet-B0
        setting: 100-shot transfer
      - says: SGD beats DONE with many shots, on a ViT
        better: SGD / ViT-S
        than: DONE / ViT-S
        setting: 100-shot transfer

  cifar100-addition:
    title: DONE, eight CIFAR-100 classes added to ImageNet
    description: >-
      Eight classes of CIFAR-100 are added to the 1,000 of an ImageNet classifier, in 100 trials. New accuracy is over
      all 1,008 outputs, on the 800 test images. Interference is the share of ImageNet images that a new class takes.


      Departures from the paper: the old classes are tested on a sample of 1,300 ImageNet validation images in 725
      classes, scaled to 227 px, and not on all 50,000. Shots are drawn from 150 training images a class and not 500,
      and features are computed in bf16. The weights are timm's, and the ViT is ViT-S/16 and not ViT-B/32. The paper's
      figures for this experiment were not available, so none stand beside ours.
    out: class-addition
    dataset: cifar100
    protocol:
      name: class-addition
      classes: &eight [baby, woman, man, caterpillar, cloud, forest, maple_tree, sunflower]
      old: {name: imagenet, sample: true}
      shots: [1, 10, 100]
      trials: 100
      shot_pool: 150
    precision: bf16
    entries:
      - {label: DONE / EfficientNet-B0, method: done, backbone: EfficientNet-B0}
      - *rank-mean-efficientnet
      - *imprinting-efficientnet
      - {label: DONE / ViT-S, method: done, backbone: ViT-S/16}
      - {label: DONE (rank mean) / ViT-S, method: {name: done, reference: rank_mean}, backbone: ViT-S/16}
      - {label: Imprinting / ViT-S, method: imprinting, backbone: ViT-S/16}
    claims:
      - &interference
        says: DONE interferes less than imprinting, on EfficientNet
        better: DONE / EfficientNet-B0
        than: Imprinting / EfficientNet-B0
        metric: interference

  cifar10-transfer-full:
    title: DONE, transfer to CIFAR-10, in full
    description: >-
      The paper's grid, with shots drawn from all the training images. The weights are timm's, at 224 px, and not Keras's.
    out: class-addition/full
    dataset: cifar10
    protocol: {name: class-addition, mode: transfer, shots: [1, 10, 100, 1000], trials: 100}
    metrics: [median accuracy, accuracy]
    entries:
      - *done-efficientnet
      - *rank-mean-efficientnet
      - *imprinting-efficientnet
      - *sgd-efficientnet
      - {label: SGD from DONE / EfficientNet-B0, method: {name: sgd-head, init: done}, backbone: EfficientNet-B0}
      - {label: DONE / ViT-B, method: done, backbone: ViT-B/32, published: {1-shot transfer: 68.2}}
      - &rank-mean-vit-b {label: DONE (rank mean) / ViT-B, method: {name: done, reference: rank_mean}, backbone: ViT-B/32}
      - &imprinting-vit-b {label: Imprinting / ViT-B, method: imprinting, backbone: ViT-B/32}
      - {label: SGD / ViT-B, method: sgd-head, backbone: ViT-B/32}
      - {label: SGD from DONE / ViT-B, method: {name: sgd-head, init: done}, backbone: ViT-B/32}
    claims:
      - {says: SGD beats DONE with many shots, better: SGD / ViT-B, than: DONE / ViT-B, setting: 1000-shot transfer}

  cifar100-addition-full:
    title: DONE, eight CIFAR-100 classes added to ImageNet, in full
    description: >-
      Shots are drawn from all the training images, and the old classes are tested on all of ImageNet's validation
      images. The weights are those of timm and torchvision, and not Keras's.
    out: class-addition/full
    dataset: cifar100
    protocol: {name: class-addition, classes: *eight, old: imagenet, shots: [1, 10, 100], trials: 100}
    entries:
      - {label: DONE / EfficientNet-B0, method: done, backbone: EfficientNet-B0}
      - *rank-mean-efficientnet
      - *imprinting-efficientnet
      - {label: DONE / ViT-B, method: done, backbone: ViT-B/32}
      - *rank-mean-vit-b
      - *imprinting-vit-b
      - {label: DONE / ResNet-50, method: done, backbone: ResNet-50}
      - {label: Imprinting / ResNet-50, method: imprinting, backbone: ResNet-50}
    claims:
      - *interference
      - says: DONE interferes less than imprinting, on ResNet-50
        better: DONE / ResNet-50
        than: Imprinting / ResNet-50
        metric: interference

# The official benchmarks. `fsbench run benchmarks.yaml` runs the default ones, which need no download.
default: [glyphs, digits]

backbones:
  conv4-glyphs:
    backbone: conv4
    method: protonet
    train: {dataset: glyphs, steps: 400, ways: 30, shots: 1, queries: 4}

  # Reference weights, which come with fsbench. weights/README.md says how each was trained.
  conv4-omniglot-reference:
    backbone: {name: conv4, weights: weights/conv4-omniglot.safetensors, pretrained_on: []}
  conv4-fc100-reference:
    backbone: {name: conv4, weights: weights/conv4-fc100.safetensors, pretrained_on: []}
  conv4-cifar-fs-reference:
    backbone: {name: conv4, weights: weights/conv4-cifar-fs.safetensors, pretrained_on: []}
  conv4-mini-imagenet-reference:
    backbone: {name: conv4, weights: weights/conv4-mini-imagenet.safetensors, pretrained_on: []}

  resnet18-imagenet:
    backbone: {name: timm, model: resnet18.a1_in1k}
  dinov2-small:
    backbone: {name: timm, model: vit_small_patch14_dinov2.lvd142m, size: 224}

  conv4-cifar-fs:
    backbone: {name: conv4, map_pools: 3}
    method: classifier
    train:
      dataset: cifar-fs
      steps: 6600
      optimizer: sgd
      lr: 0.05
      nesterov: true
      weight_decay: 5.0e-4
      warmup: 100
      validation: {every: 1100, episodes: 1000}
    seeds: &seeds [0, 1, 2]
  conv4-mini-imagenet:
    backbone: conv4-mini-imagenet-reference
    method: &unit-protonet {name: protonet, normalize: true, scale: 8}
    train: {dataset: mini-imagenet, steps: 300, ways: 10, shots: 5, queries: 5, lr: 3.0e-4, validation: {every: 300}}
    seeds: *seeds
  resnet18-roul:
    backbone: resnet18-imagenet
    method: roul
    train: &embedding-layer {frozen: true, views: 2, augment: [resized-crop, flip], steps: 330, lr: 0.001}
    seeds: *seeds

benchmarks:
  glyphs:
    title: Glyphs
    description: Characters from open fonts, drawn as if by an unsteady hand. The test characters are new to Conv4.
    out: leaderboard/quickstart
    dataset: glyphs
    protocol: {name: episodes, ways: [5, 20], shots: [1, 5], queries: 5}
    entries: &quickstart
      - {label: ProtoNet on Conv4, method: protonet, backbone: conv4-glyphs}
      - {label: SimpleShot on Conv4, method: simpleshot, backbone: conv4-glyphs}
      - {label: ProtoNet on pixels, method: protonet, backbone: pixels}
      - {label: SimpleShot on pixels, method: simpleshot, backbone: pixels}

  digits:
    title: Glyphs to digits
    description: Across domains. Conv4 is trained on printed glyphs, and tested on real handwritten digits.
    out: leaderboard/quickstart
    dataset: digits
    protocol: {name: episodes, ways: 5, shots: [1, 5]}
    entries: *quickstart

  omniglot:
    title: Omniglot
    description: >-
      Conv4 on Vinyals's split, with rotations as classes, at 28 px. One row trains ProtoNet. The others share the
      reference weights, from one seed of that recipe.
    dataset: omniglot
    protocol: {name: episodes, ways: [5, 20], shots: [1, 5], queries: 5}
    submissions: {fingerprint: 47baabe555cdcf45df74353143dfa397, backbone: conv4-omniglot-reference, tolerance: 0.5}
    tuning_episodes: 2000
    backbone: conv4-omniglot-reference
    entries:
      - label: ProtoNet, trained
        method: protonet
        backbone: conv4
        train: {steps: 2500, ways: 60, shots: 1, queries: 5}
        seeds: *seeds
        published: {5-way 1-shot: 98.8, 5-way 5-shot: 99.7, 20-way 1-shot: 96.0, 20-way 5-shot: 98.9}
        note: One model, trained at 1 shot, serves all four settings.
      - &closed-form
        - &frozen-protonet {label: ProtoNet, method: protonet, tune: {method.normalize: [false, true]}}
        - {label: SimpleShot, method: simpleshot, tune: {method.distance: [euclidean, cosine]}}
        - {label: Nearest neighbour, method: nearest-neighbour, tune: {method.normalize: [false, true]}}
        - {label: Ridge regression, method: ridge, tune: {method.penalty: [0.01, 0.1, 1, 10]}}
        - {label: BD-CSPN, method: bd-cspn, tune: {method.pseudo_labels: [2, 8], method.classify_shifted: [true, false]}}
      - &iterative
        - {label: Logistic regression, method: logistic-regression, tune: {method.penalty: [0.01, 0.1, 1, 10]}}
        - {label: Baseline, method: baseline, tune: {method.lr: [0.001, 0.01, 0.1]}}
        - {label: Baseline++, method: baseline-plus-plus, tune: {method.lr: [0.01, 0.1], method.temperature: [2, 10]}}
        - {label: Fine-tuning, method: finetune, tune: {method.lr: [1e-4, 1e-3], method.temperature: [1, 15]}}
        - label: Soft k-means
          method: {name: soft-k-means, normalize: true}
          tune: {method.temperature: [10, 30, 100], method.steps: [1, 5]}
        - label: LaplacianShot
          method: laplacianshot
          tune: {method.regularization: [0.1, 0.3, 1], method.rectification: [auto, none]}
        - {label: PT-MAP, method: pt-map, tune: {method.regularization: [5, 10, 20], method.power: [0.5, 1]}}
        - label: Transductive fine-tuning
          method: transductive-finetuning
          tune: {method.lr: [5e-5, 1e-3], method.temperature: [1, 15]}
        - label: TIM
          method: {name: tim, steps: 100, lr: 1e-3}
          tune: {method.temperature: [7, 15, 30], method.cross_entropy_weight: [0.1, 1]}
          note: &fewer-steps A tenth of the paper's steps, at ten times its rate.
        - label: α-TIM
          method: {name: alpha-tim, steps: 100, lr: 1e-3}
          tune: {method.alpha: [2, 5, 7], method.temperature: [15, 30]}
          note: *fewer-steps

  fc100:
    title: FC100
    description: >-
      Conv4 on CIFAR-100, split by superclass. One row trains ProtoNet. The others share the reference weights, from
      a ProtoNet that was trained on larger episodes.
    dataset: fc100
    protocol: &five-way {name: episodes, ways: 5, shots: [1, 5]}
    submissions: {fingerprint: 1477195f5a37ec4fa37edbda664c66f7, backbone: conv4-fc100-reference, tolerance: 1.5}
    tuning_episodes: 2000
    backbone: conv4-fc100-reference
    entries:
      - label: ProtoNet, trained
        method: protonet
        backbone: conv4
        train: {steps: 3000, ways: 10, shots: 5, queries: 5, validation: {every: 1000}}
        seeds: *seeds
        published: {5-way 1-shot: 35.3, 5-way 5-shot: 48.6}
        note: One model, trained at 5 shots, serves both settings.
      - *closed-form
      - *iterative

  cifar-fs:
    title: CIFAR-FS
    description: >-
      Every method that trains, on Conv4. It is trained as a classifier for 22 epochs. Each other method goes on from
      there for a few hundred steps, far fewer than in its paper, and the one model is tested at both 1 and 5 shots.
    dataset: cifar-fs
    protocol: *five-way
    submissions: {fingerprint: 344de381c3c0cf7d10ecdb79d392cdd7, backbone: conv4-cifar-fs-reference, tolerance: 1.5}
    backbone: conv4-cifar-fs
    entries:
      - {label: Classifier-Baseline, method: classifier}
      - &cifar-fs-protonet
        label: ProtoNet
        method: {name: protonet, scale: 0.07}
        train: &cifar-fs-episodes
          {steps: 400, ways: 10, shots: 5, queries: 7, lr: 3.0e-4, validation: {every: 200, episodes: 1000}}
        published: {5-way 1-shot: 55.5, 5-way 5-shot: 72.0}
        note: Starts from the classifier, with scaled distances. The published run starts from random weights.
      - label: Meta-Baseline
        method: meta-baseline
        train: {<<: *cifar-fs-episodes, head_lr: 0.02}
        note: Adam on 10-way episodes, where the paper has SGD on 5-way ones.
      - label: Matching Networks
        method: {name: matching-networks, scale: 15}
        train: *cifar-fs-episodes
        note: Starts from the classifier, with scaled cosines and no full context embeddings.
      - label: Relation Network
        method: relation-network
        train:
          {steps: 900, ways: 5, shots: 5, queries: 10, lr: 3.0e-4, head_lr: 3.0e-3, validation: {every: 450, episodes: 300}}
        published: {5-way 1-shot: 55.0, 5-way 5-shot: 69.3}
        note: Starts from the classifier. Three poolings, not two. Class maps are means, and batch norm is frozen for testing.
      - label: DN4
        method: dn4
        train: *cifar-fs-episodes
        note: Starts from the classifier. Three poolings, not two, so an image has 16 descriptors. ReLU, not leaky ReLU.
      - label: FEAT
        method: {name: feat, temperature: 32, contrastive_temperature: 64, contrastive_weight: 0.1}
        train: {<<: *cifar-fs-episodes, head_lr: 1.0e-3}
        note: The authors' settings for 5 shots, on 10-way episodes and flattened 256-d features.
      - label: ANIL
        method: {name: anil, inner_lr: 0.05}
        train: {steps: 300, episodes: 2, ways: 5, shots: 5, queries: 10, lr: 3.0e-4, validation: {every: 150, episodes: 1000}}
        published: {5-way 1-shot: 56.19, 5-way 5-shot: 68.6}
        note: Starts from the classifier, with larger inner steps. Batch norm is frozen for testing.
      - label: SEN
        method: {name: sen, eps_neg: -1e-4}
        train: *cifar-fs-episodes
        note: Starts from the classifier, where the paper starts from random weights.
      - label: Ring loss
        method: {name: ring-protonet, alpha: 0.07, ring_weight: 1e-4}
        train: *cifar-fs-episodes
        note: Starts from the classifier, with scaled distances. The ring's weight is ours.
      - label: CPLAE
        method: {name: cplae, temperature: 64}
        train: {<<: *cifar-fs-episodes, ways: 5, queries: 4, head_lr: 1.0e-3}
        note: 4 queries and so 4 negatives a class, not 15 and 6, on flattened features.
      - label: Cosine classifier
        method: cosine-classifier
        train: {steps: 400, lr: 3.0e-4, head_lr: 0.02, validation: {every: 200}}
        note: Starts from the linear classifier, with Adam. The paper has SGD from random weights.
      - label: Multi-similarity
        method: multi-similarity
        train: {<<: *cifar-fs-episodes, head_lr: 3.0e-3}
        note: A method for retrieval, tested here by the nearest class mean.
      - label: ROUL
        method: {name: roul, clusters: 64}
        train: {steps: 300, lr: 3.0e-4, head_lr: 1.0e-3}
        note: Its own training has no labels, but the classifier that it starts from had them.

  cifar-fs-adapting:
    title: CIFAR-FS, slow methods
    description: The CIFAR-FS board, for methods that adapt the backbone to each episode.
    caveat: On the first 300 of the 10,000 episodes.
    dataset: cifar-fs
    protocol: {<<: *five-way, episodes: 300}
    backbone: conv4-cifar-fs
    entries:
      - *cifar-fs-protonet
      - label: MAML
        method: {name: maml, inner_lr: 0.05, steps: 5, first_order: true}
        train: {steps: 150, episodes: 2, ways: 5, shots: 5, queries: 10, lr: 3.0e-4, validation: {every: 150, episodes: 50}}
        published: {5-way 1-shot: 58.9, 5-way 5-shot: 71.5}
        note: First order, from the classifier, with larger inner steps, and 5 of them at test time in place of 10.

  cifar-fs-frozen:
    title: CIFAR-FS, frozen features
    description: >-
      Every method on the reference weights, a Conv4 that was trained as a classifier. Queries are even, and then uneven
      with class shares from Dirichlet(2). Each setting is tuned for itself.
    dataset: cifar-fs
    protocol: {<<: *five-way, dirichlet: [even, 2]}
    submissions: {fingerprint: 344de381c3c0cf7d10ecdb79d392cdd7, backbone: conv4-cifar-fs-reference, tolerance: 1.5}
    backbone: conv4-cifar-fs-reference
    entries: [*closed-form, *iterative]

  mini-imagenet:
    title: miniImageNet
    description: >-
      Conv4 on Ravi and Larochelle's split. The copy used here has their file lists, with the images shrunk to 84 px and
      saved again as JPEG. Two rows train ProtoNet. The others share the reference weights, from a cosine classifier.
    caveat: &re-encoded Run on a re-encoded copy of the data, whose pixels differ slightly from the release's.
    dataset: mini-imagenet
    protocol: *five-way
    tuning_episodes: 2000
    backbone: conv4-mini-imagenet-reference
    entries:
      - label: ProtoNet, trained
        method: *unit-protonet
        backbone: conv4-mini-imagenet
        published: {5-way 1-shot: 49.42, 5-way 5-shot: 68.20}
        note: &from-reference >-
          All seeds go on from the reference weights, for 300 episodes at 5 shots with normalised features. So the
          interval leaves out how another pretraining would differ.
      - label: ProtoNet, from scratch
        method: *unit-protonet
        backbone: conv4
        train: {steps: 8000, ways: 20, shots: 5, queries: 5, lr: 1.0e-3, validation: {every: 2000}}
        published: {5-way 1-shot: 49.42, 5-way 5-shot: 68.20}
        note: With normalised features and 5 queries a class. One model, trained at 5 shots, serves both settings.
      - *closed-form
      - *iterative

  mini-imagenet-to-cub:
    title: miniImageNet to CUB
    description: >-
      Across domains: the backbones of the miniImageNet board, on the 50 test classes of CUB at 84 px. Tuning uses CUB's
      validation classes, and SimpleShot centres on its training images. Both copies of the data were
      saved again as JPEG.
    caveat: *re-encoded
    dataset: cub
    protocol: *five-way
    tuning_episodes: 2000
    backbone: {name: conv4, weights: weights/conv4-mini-imagenet.safetensors, pretrained_on: [mini-imagenet]}
    entries:
      - {label: "ProtoNet, trained", method: *unit-protonet, backbone: conv4-mini-imagenet, note: *from-reference}
      - *closed-form
      - *iterative

  cub:
    title: CUB on ResNet-18
    description: >-
      A frozen ImageNet ResNet-18 at 224 px, on the 50 test classes of CUB-200-2011. The copy used here has whole frames,
      not cropped to the bird, which were saved again as JPEG. ImageNet has bird classes, and some of CUB's images.
    caveat: &birds-in-imagenet Run on a re-encoded copy of the data. ImageNet holds some of CUB's species and images.
    dataset: cub
    protocol: *five-way
    tuning_episodes: 2000
    backbone: resnet18-imagenet
    entries:
      - *closed-form
      - *iterative
      - {<<: *frozen-protonet, label: ProtoNet in bf16, precision: bf16}

  cub-dinov2:
    title: CUB on DINOv2
    description: >-
      A frozen DINOv2-S at 224 px, on the same episodes as ResNet-18. It is not new to these birds: part of its data was
      retrieved for its likeness to CUB's training images, which cover all 200 classes.
    caveat: Run on a re-encoded copy of the data. DINOv2's own data was chosen in part for its likeness to CUB.
    dataset: cub
    protocol: *five-way
    tuning_episodes: 2000
    precision: bf16
    backbone: dinov2-small
    entries: [*closed-form, *iterative]

  cub-retrieval:
    title: CUB retrieval
    description: >-
      The first 100 classes train, and each image of the last 100 searches the others. An ImageNet ResNet-18 stays
      frozen, and a 128-dimensional embedding layer trains on it, by the recipe of the retrieval study. Without labels,
      the layer starts from the principal axes of the training features. That is not from the paper, and from a random
      start ROUL does not beat the frozen features.
    caveat: *birds-in-imagenet
    dataset: {name: cub, split: retrieval}
    protocol: retrieval
    metrics: [recall@1, map@r]
    backbone: resnet18-imagenet
    entries:
      - {label: Frozen ResNet-18}
      - label: Clustering baseline
        method: {name: roul, roc_weight: 0, moc_weight: 0, order_weight: 0}
        train: *embedding-layer
        seeds: *seeds
      - label: ROUL
        method: roul
        backbone: resnet18-roul
        published: {Retrieval: 56.1}
        note: A reconstruction, on a frozen ResNet-18 and from its principal axes. The paper fine-tunes GoogLeNet.
      - {label: "ROUL, refined", method: {name: roul, refine: true}, backbone: resnet18-roul}
      - label: Multi-similarity
        method: multi-similarity
        train: {<<: *embedding-layer, ways: 20, shots: 2, queries: 3}
        seeds: *seeds
        note: Trained with the true labels, from a random start.

  class-addition:
    title: CIFAR-100 classes added to ImageNet
    description: >-
      Eight classes of CIFAR-100 are added to the 1,000 of an ImageNet ViT-S/16, in 100 trials, with shots drawn from
      150 training images a class. New accuracy is over all 1,008 outputs. Interference is the share of ImageNet images
      that a new class takes.
    caveat: The old classes are tested on 1,300 ImageNet validation images, scaled to 227 px.
    dataset: cifar100
    protocol:
      name: class-addition
      classes: [baby, woman, man, caterpillar, cloud, forest, maple_tree, sunflower]
      old: {name: imagenet, sample: true}
      shots: [1, 5]
      trials: 100
      shot_pool: 150
    backbone: {name: timm, model: vit_small_patch16_224.augreg_in21k_ft_in1k}
    entries:
      - {label: DONE, method: done}
      - {label: "DONE, rank mean", method: {name: done, reference: rank_mean}}
      - {label: Imprinting, method: imprinting}
      - {label: SGD head, method: sgd-head}

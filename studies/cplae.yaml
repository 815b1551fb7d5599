# Gao et al., UAI 2021. `fsbench run studies/cplae.yaml` runs the reduced study, and `--all` adds the full one.
default: [cifar-fs, mini-imagenet]

backbones:
  conv4-cifar-fs:
    backbone: {name: conv4, pooled: true, weights: ../weights/conv4-cifar-fs.safetensors, pretrained_on: []}
  conv4-mini-imagenet:
    backbone: {name: conv4, weights: ../weights/conv4-mini-imagenet.safetensors, pretrained_on: []}
  conv4-64:
    backbone: {name: conv4, pooled: true}
    method: classifier
    train: &pretraining
      {steps: 120000, lr: 1e-3, weight_decay: 5e-4, augment: [resized-crop, jitter, flip], precision: float32}
  conv4-512:
    backbone: {name: conv4, pooled: true, width: 512}
    method: classifier
    train: *pretraining
  resnet12:
    backbone: resnet12
    method: classifier
    train: {<<: *pretraining, optimizer: sgd, lr: 0.1, nesterov: true}

benchmarks:
  cifar-fs:
    title: CPLAE on CIFAR-FS
    description: >-
      Every row starts from one Conv4 that was trained as a classifier, so the seeds cover the episodic training alone.
      The published figures are for miniImageNet, since the supplement has these rows for no other dataset.


      Departures from the recipe: 2,000 episodes and not 20,000, with 4 queries and so 4 negatives a class, not 15 and
      6, in bf16 where the processor has it, at a rate that falls along a cosine. The last checkpoint is kept. One
      model, trained at 1 shot, is tested at both 1 and 5. The last maps are flattened in pretraining and averaged
      afterwards, where FEAT takes their maximum. ProtoNet's scale and CPLAE's temperature were set by their loss on
      CIFAR-FS's validation classes, before training.
    caveat: The published figures are for miniImageNet.
    out: cplae
    dataset: cifar-fs
    protocol: {name: episodes, ways: 5, shots: [1, 5]}
    entries:
      - label: ProtoNet
        method: {name: protonet, scale: 0.07}
        <<: &short
          backbone: conv4-cifar-fs
          train: &episodes
            {steps: 2000, ways: 5, shots: 1, queries: 4, lr: 1e-4, head_lr: 1e-3, augment: [], validation: {every: 2000}}
          seeds: [0, 1, 2]
        published: {5-way 1-shot: 52.79, 5-way 5-shot: 71.23}
      - label: CPLAE
        method: {name: cplae, temperature: 64}
        <<: *short
        published: {5-way 1-shot: 56.83, 5-way 5-shot: 74.31}
      - label: Augmented embeddings
        method: {name: cplae, temperature: 64, cpl_weight: 0}
        <<: *short
        published: {5-way 1-shot: 55.89, 5-way 5-shot: 73.43}
      - label: No shuffling
        method: {name: cplae, temperature: 64, order: [0, 1, 2, 3]}
        <<: *short
        published: {5-way 1-shot: 56.04, 5-way 5-shot: 73.75}
      - label: The other order
        method: {name: cplae, temperature: 64, order: [0, 3, 1, 2]}
        <<: *short
        published: {5-way 1-shot: 57.14, 5-way 5-shot: 74.16}
    claims:
      - {says: CPLAE beats ProtoNet, better: CPLAE, than: ProtoNet}
      - {says: Augmented embeddings help, better: Augmented embeddings, than: ProtoNet}
      - {says: The contrastive loss adds to them, better: CPLAE, than: Augmented embeddings}
      - {says: Shuffling helps, better: CPLAE, than: No shuffling}

  mini-imagenet:
    title: CPLAE on miniImageNet
    description: >-
      Both rows start from the Conv4 of the base-dataset study, which was trained as a cosine classifier. The copy of the
      data used here has its images shrunk to 84 px and saved again as JPEG.


      Departures from the recipe: 600 episodes and not 20,000, with 4 queries and so 4 negatives a class, not 15 and 6,
      in bf16 where the processor has it, at one rate for all modules, which falls along a cosine. The last checkpoint is
      kept. One model, trained at 1 shot, is tested at both 1 and 5. The last maps stay flattened, as in pretraining,
      since pooling them cost 3 points on the validation classes. So the projection's hidden layer is cut to 256.
      ProtoNet normalises its features, as the cosine classifier did. CPLAE's temperature was set by its loss on the
      validation classes, before training.
    caveat: Run on a re-encoded copy of the data, whose pixels differ slightly from the release's.
    out: cplae
    dataset: mini-imagenet
    protocol: {name: episodes, ways: 5, shots: [1, 5]}
    entries:
      - label: ProtoNet
        method: {name: protonet, normalize: true, scale: 8}
        <<: &shorter
          backbone: conv4-mini-imagenet
          train: {<<: *episodes, steps: 600, head_lr: 1e-4}
        published: {5-way 1-shot: 52.79, 5-way 5-shot: 71.23}
      - label: CPLAE
        method: {name: cplae, temperature: 1024, hidden: 256}
        <<: *shorter
        published: {5-way 1-shot: 56.83, 5-way 5-shot: 74.31}
    claims:
      - {says: CPLAE beats ProtoNet, better: CPLAE, than: ProtoNet}

  mini-imagenet-1-shot-full:
    title: CPLAE on miniImageNet at 1 shot, in full
    description: &full >-
      The supplement's rows on Conv4-64, and ProtoNet against CPLAE on the larger backbones. The pretraining schedule is
      ours. Conv4's last maps are averaged, not maximised, and Conv4-512 is wide in all four blocks.
    out: cplae/full
    dataset: mini-imagenet
    protocol: {name: episodes, ways: 5, shots: 1}
    entries:
      - label: ProtoNet
        method: &protonet-1 {name: protonet, scale: 0.015625}
        <<: &long-1
          backbone: conv4-64
          train: &episodes-1
            steps: 20000
            ways: 5
            shots: 1
            queries: 15
            lr: 1e-4
            head_lr: 1e-3
            schedule: step
            milestones: [2000, 4000, 6000, 8000, 10000, 12000, 14000, 16000, 18000]
            decay: 0.5
            augment: []
            precision: float32
            validation: {every: 100, episodes: 600}
          seeds: [0, 1, 2]
        published: {5-way 1-shot: 52.79}
      - {label: CPLAE, method: &cplae-1 {name: cplae, temperature: 64}, <<: *long-1, published: {5-way 1-shot: 56.83}}
      - {label: Augmented embeddings, method: {<<: *cplae-1, cpl_weight: 0}, <<: *long-1, published: {5-way 1-shot: 55.89}}
      - {label: The other order, method: {<<: *cplae-1, order: [0, 3, 1, 2]}, <<: *long-1, published: {5-way 1-shot: 57.14}}
      - label: No shuffling
        method: {<<: *cplae-1, order: [0, 1, 2, 3]}
        <<: *long-1
        grid: &ablations {method.anchor: [prototype, support], method.project: [true, false]}
        published: {5-way 1-shot: [56.04, null, null, null]}
      - {label: ProtoNet on Conv4-512, method: *protonet-1, <<: *long-1, backbone: conv4-512}
      - {label: CPLAE on Conv4-512, method: *cplae-1, <<: *long-1, backbone: conv4-512}
      - label: ProtoNet on ResNet-12
        method: *protonet-1
        <<: &resnet-1
          backbone: resnet12
          train: {<<: *episodes-1, optimizer: sgd, nesterov: true, weight_decay: 5e-4}
          seeds: [0, 1, 2]
      - {label: CPLAE on ResNet-12, method: *cplae-1, <<: *resnet-1}
    claims: &claims
      - {says: CPLAE beats ProtoNet, better: CPLAE, than: ProtoNet}
      - {says: Augmented embeddings help, better: Augmented embeddings, than: ProtoNet}
      - {says: The contrastive loss adds to them, better: CPLAE, than: Augmented embeddings}
      - {says: Shuffling helps, better: CPLAE, than: "No shuffling (anchor=prototype, project=true)"}

  mini-imagenet-5-shot-full:
    title: CPLAE on miniImageNet at 5 shots, in full
    description: *full
    out: cplae/full
    dataset: mini-imagenet
    protocol: {name: episodes, ways: 5, shots: 5}
    entries:
      - label: ProtoNet
        method: &protonet-5 {name: protonet, scale: 0.03125}
        <<: &long-5 {<<: *long-1, train: &episodes-5 {<<: *episodes-1, shots: 5}}
        published: {5-way 5-shot: 71.23}
      - {label: CPLAE, method: cplae, <<: *long-5, published: {5-way 5-shot: 74.31}}
      - {label: Augmented embeddings, method: {name: cplae, cpl_weight: 0}, <<: *long-5, published: {5-way 5-shot: 73.43}}
      - {label: The other order, method: {name: cplae, order: [0, 3, 1, 2]}, <<: *long-5, published: {5-way 5-shot: 74.16}}
      - label: No shuffling
        method: {name: cplae, order: [0, 1, 2, 3]}
        <<: *long-5
        grid: *ablations
        published: {5-way 5-shot: [73.75, null, null, null]}
      - {label: ProtoNet on Conv4-512, method: *protonet-5, <<: *long-5, backbone: conv4-512}
      - {label: CPLAE on Conv4-512, method: cplae, <<: *long-5, backbone: conv4-512}
      - label: ProtoNet on ResNet-12
        method: *protonet-5
        <<: &resnet-5
          <<: *resnet-1
          train: {<<: *episodes-5, optimizer: sgd, nesterov: true, weight_decay: 5e-4}
      - {label: CPLAE on ResNet-12, method: cplae, <<: *resnet-5}
    claims: *claims

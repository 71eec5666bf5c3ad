# An ordinary TAO spec, plus a `tao:` block that says how to run it.
tao: {model: dino, action: train, nodes: 2, gpus: 8}

dataset:
  num_classes: 91
  batch_size: 4
  train_data_sources:
    - {image_dir: /workspace/coco/train2017, json_file: /workspace/coco/train.json}
  val_data_sources:
    - {image_dir: /workspace/coco/val2017, json_file: /workspace/coco/val.json}

train:
  num_epochs: 12
  checkpoint_interval: 1
  optim: {lr: 2e-4}

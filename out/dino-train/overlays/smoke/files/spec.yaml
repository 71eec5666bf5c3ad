dataset:
  num_classes: 91
  batch_size: 4
  train_data_sources:
  - image_dir: /workspace/coco/train2017
    json_file: /workspace/coco/train.json
  val_data_sources:
  - image_dir: /workspace/coco/val2017
    json_file: /workspace/coco/val.json
train:
  num_epochs: 12
  checkpoint_interval: 1
  optim:
    lr: 0.0002
  num_gpus: 8
  gpu_ids:
  - 0
  - 1
  - 2
  - 3
  - 4
  - 5
  - 6
  - 7
  num_nodes: 2
results_dir: /workspace/runs/dino-train-fec89978

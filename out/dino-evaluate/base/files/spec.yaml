dataset:
  num_classes: 91
  test_data_sources:
    image_dir: /workspace/coco/val2017
    json_file: /workspace/coco/val.json
evaluate:
  num_gpus: 1
  gpu_ids:
  - 0
  checkpoint: /workspace/runs/dino-evaluate-0a179e1e/inputs/d61bcbd0/epoch_011.pth
results_dir: /workspace/runs/dino-evaluate-0a179e1e

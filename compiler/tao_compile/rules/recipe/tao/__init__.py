"""What TAO checks only once the pods have their GPUs, or never."""

python -u examples/run_grpo.py --config /etc/tao-run/recipe.yaml

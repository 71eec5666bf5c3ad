# NeMo-RL honours cluster.segment_size only if each Ray node names its NVLink domain, and KubeRay does not.
domain=$(nvidia-smi -q 2>/dev/null | sed -n 's/^[[:space:]]*ClusterUUID *: *\([0-9A-Fa-f-]\{8,\}\).*/\1/p' | head -n 1)
if [[ $domain == *[1-9A-Fa-f]* ]]; then  # a GPU outside any fabric reports zeros
  rank=$(cksum <<<"$HOSTNAME")
  KUBERAY_GEN_RAY_START_CMD+=" --resources='{\"nvlink_domain_$domain\": 1, \"topo_rank\": $((${rank%% *} % 1000000000 + 1))}'"
else
  echo "tao-compile: nvidia-smi names no NVLink domain, so NeMo-RL cannot place segments on this node" >&2
fi

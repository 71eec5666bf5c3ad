# NeMo-RL honours cluster.segment_size only if each Ray node names its NVLink domain, and KubeRay does not.
domain=$(nvidia-smi -q 2>/dev/null | sed -n 's/^ *ClusterUUID *: *\([0-9A-Fa-f-]\{8,\}\).*/\1/p' | head -n 1)
if [ -n "$domain" ]; then
  rank=$(hostname | cksum | cut -d ' ' -f 1)
  KUBERAY_GEN_RAY_START_CMD+=" --resources='{\"nvlink_domain_$domain\": 1, \"topo_rank\": $((rank % 1000000000 + 1))}'"
fi

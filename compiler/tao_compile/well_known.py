"""Names that Kubernetes, the schedulers and the operators define, and that several stages write or read."""

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"

KAI_SCHEDULER = "kai-scheduler"
KAI_QUEUE = "kai.scheduler/queue"
KAI_TOPOLOGY = "kai.scheduler/topology"
KAI_MIN_MEMBER = "kai.scheduler/batch-min-member"
KUEUE_QUEUE = "kueue.x-k8s.io/queue-name"
KUEUE_PODSET = "kueue.x-k8s.io/podset"  # the prefix of its topology annotations
VOLCANO_QUEUE = "volcano.sh/queue-name"

OWN_COMMAND = "ray.io/overwrite-container-cmd"
GPU_CLIQUE = "nvidia.com/gpu.clique"
GPU_PRODUCT = "nvidia.com/gpu.product"

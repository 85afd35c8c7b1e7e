# The paper's 1-bit Adam. Needs `pip install deepspeed==0.19.6 cupy`, and NVIDIA GPUs with NCCL.
# DeepSpeed 0.19.9 and later no longer have it.
# Pass --deepspeed examples/accelerate/onebit_adam.json --fp16 to the script too.
compute_environment: LOCAL_MACHINE
distributed_type: DEEPSPEED
deepspeed_config:
  deepspeed_config_file: examples/accelerate/onebit_adam.json
  zero3_init_flag: false
num_machines: 1
num_processes: 2
machine_rank: 0

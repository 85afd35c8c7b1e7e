# One process for each GPU. For several machines, pass --num_machines, --machine_rank and
# --main_process_ip on each. On CPUs it starts gloo processes: add --mixed_precision no.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
mixed_precision: bf16
num_machines: 1
num_processes: 2
machine_rank: 0
main_process_ip: 127.0.0.1
main_process_port: 29500

from pathlib import Path

import onnxruntime


def open_network(path: Path, threads: int = 1) -> onnxruntime.InferenceSession:
    """Load an ONNX network, on a GPU where there is one. Actors share the cores, so idle threads sleep."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    options.enable_cpu_mem_arena = False  # each network's arena would keep its peak for good
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    available = onnxruntime.get_available_providers()
    providers = [name for name in ("CUDAExecutionProvider", "CPUExecutionProvider") if name in available]
    return onnxruntime.InferenceSession(path, options, providers=providers)

import type { Doubt, Entry, Listener, Program } from "../entry.ts";

const flagged = (port: number, loopback?: true): Listener[] => [{ port, loopback, setBy: ["--host", "--port"] }];

const NOTEBOOKS: Doubt = { because: "people run their work in it" };

const VLLM: Program = {
  variableOperands: true,
  listens: flagged(8000),
  configuredBy: [
    "--config",
    "--uds",
    "--data-parallel-multi-port-external-lb",
    "--headless",
    // With these it opens no port until its peers have joined, and the work may be what starts them.
    "--nnodes",
    "--distributed-executor-backend=ray",
    "--data-parallel-address",
  ],
  check: { path: "/health", unless: ["--ssl-certfile", "--ssl_certfile", "--grpc"] },
  doubts: [{ because: "a headless one works for a server in another Pod", when: ["--headless"] }],
};

const SGLANG: Program = { listens: flagged(30000, true), configuredBy: ["--config", "--nnodes"] };

export const MODEL_SERVERS: readonly Entry[] = [
  {
    id: "vllm",
    title: "vLLM",
    role: "server",
    images: ["vllm/vllm-openai"],
    passes: ["*/*"],
    run: [
      {
        modules: ["vllm.entrypoints.openai.api_server", "vllm.entrypoints.api_server"],
        serves: ["..."],
        exits: ["*.py", "*.sh"],
        ...VLLM,
      },
      { names: ["vllm"], serves: ["serve ..."], signs: ["serve"], ...VLLM },
    ],
    sources: [
      "vllm-project/vllm vllm/entrypoints/cli/serve.py",
      "vllm-project/vllm docs/source/serving/deploying_with_docker.rst",
    ],
  },
  {
    id: "sglang",
    title: "SGLang",
    role: "server",
    run: [
      { modules: ["sglang.launch_server"], serves: ["..."], ...SGLANG },
      { names: ["sglang"], serves: ["serve ..."], variableOperands: true, ...SGLANG },
    ],
    sources: ["sgl-project/sglang python/sglang/launch_server.py"],
  },
  {
    id: "ollama",
    title: "Ollama",
    role: "server",
    images: ["ollama/ollama"],
    defaultArgs: ["serve"],
    run: [
      {
        names: ["ollama"],
        serves: ["serve", "start"],
        listens: [{ port: 11434, loopback: "outside-image", setBy: ["$OLLAMA_HOST"] }],
        signs: ["serve"],
        check: { command: ["ollama", "list"] },
      },
    ],
    sources: ["ollama/ollama cmd/cmd.go", "ollama/ollama docs/docker.md"],
  },
  {
    id: "llama-cpp",
    title: "llama.cpp",
    role: "server",
    images: ["ghcr.io/ggml-org/llama.cpp", "ghcr.io/ggerganov/llama.cpp"],
    tags: ["server*"],
    run: [
      {
        names: ["llama-server"],
        exits: ["--list-devices", "--cache-list", "-cl", "--completion-bash"],
        switches: ["-v"],
        signs: ["-m", "--model", "-hf"],
        listens: [{ port: 8080, loopback: "maybe", setBy: ["$LLAMA_ARG_HOST", "$LLAMA_ARG_PORT", "--host", "--port"] }],
        check: {
          path: "/health",
          unless: ["--ssl-cert-file", "--api-prefix", "$LLAMA_ARG_SSL_CERT_FILE", "$LLAMA_ARG_API_PREFIX"],
        },
      },
    ],
    sources: ["ggml-org/llama.cpp .devops/cpu.Dockerfile"],
  },
  {
    id: "text-generation-inference",
    title: "Text Generation Inference",
    role: "server",
    images: ["ghcr.io/huggingface/text-generation-inference"],
    run: [
      {
        names: ["text-generation-launcher"],
        listens: [{ port: [80, 3000], setBy: ["--hostname", "$PORT", "-p", "--port"] }],
        check: { path: "/health" },
      },
    ],
    sources: [
      "huggingface/text-generation-inference launcher/src/main.rs",
      "huggingface/text-generation-inference tgi-entrypoint.sh",
    ],
  },
  {
    id: "tensorflow-serving",
    title: "TensorFlow Serving",
    role: "server",
    images: ["tensorflow/serving"],
    run: [{ names: ["tensorflow_model_server"], listens: [{ port: 8500, setBy: ["--port"] }] }],
    sources: ["tensorflow/serving tensorflow_serving/tools/docker/Dockerfile"],
  },
  {
    id: "triton",
    title: "Triton",
    role: "server",
    run: [
      {
        names: ["tritonserver"],
        listens: [
          { port: 8000, setBy: ["--http-address", "--http-port"], unless: ["--allow-http=false", "--allow-http=0"] },
        ],
        signs: ["--model-repository", "--model-store"],
        // It is never ready while one of its models has failed to load.
        check: {
          path: "/v2/health/ready",
          unless: ["--http-restricted-api", "--exit-on-error=false", "--exit-on-error=0"],
        },
      },
    ],
    sources: [
      "triton-inference-server/server src/command_line_parser.cc",
      "triton-inference-server/server docs/getting_started/quickstart.md",
    ],
  },
  {
    id: "tensorboard",
    title: "TensorBoard",
    role: "server",
    run: [
      {
        names: ["tensorboard"],
        modules: ["tensorboard.main"],
        serves: ["", "serve"],
        exits: ["--inspect", "--version_tb", "--helpfull"],
        signs: ["--logdir"],
        servesFiles: true,
        listens: flagged(6006, true),
        configuredBy: ["--bind_all"],
      },
    ],
    sources: ["tensorflow/tensorboard tensorboard/program.py"],
  },
  {
    id: "jupyter",
    title: "Jupyter",
    role: "server",
    toolbox: true,
    run: [
      { names: ["jupyter"], serves: ["lab", "notebook", "server"], servesFiles: true, doubts: [NOTEBOOKS] },
      {
        names: ["jupyter-lab", "jupyter-notebook", "start-notebook.py", "start-notebook.sh"],
        servesFiles: true,
        doubts: [NOTEBOOKS],
      },
    ],
    sources: ["jupyter/docker-stacks images/base-notebook/Dockerfile"],
  },
];

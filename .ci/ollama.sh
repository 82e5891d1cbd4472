#!/usr/bin/env bash
# Put the real servers of the live tests under PREFIX, and serve SmolLM2 from Ollama. Safe to run again.
#
#   .ci/ollama.sh PREFIX         install what is missing, start Ollama, import the models; then `. PREFIX/env`
#   .ci/ollama.sh PREFIX stop    stop the Ollama that this script started
#
# Needs micromamba, curl, and a Python with the `dev` and `local` extras ($PYTHON, by default the one in .venv).
set -euo pipefail

mkdir -p "${1:?usage: .ci/ollama.sh PREFIX [stop]}"
prefix=$(cd "$1" && pwd)
python=${PYTHON:-$(cd "$(dirname "$0")/.." && pwd)/.venv/bin/python}
pid_file=$prefix/ollama.pid
export OLLAMA_HOST=${BIASTUI_TEST_OLLAMA:-127.0.0.1:11434} OLLAMA_MODELS=$prefix/ollama-models
export PATH=$prefix/ollama/bin:$PATH

if [ "${2:-}" = stop ]; then
    if [ -f "$pid_file" ] && [ "$(ps -o comm= -p "$(cat "$pid_file")")" = ollama ]; then kill "$(cat "$pid_file")"; fi
    rm -f "$pid_file"
    exit
fi

install() { # FOLDER PROGRAM PACKAGE
    [ -x "$prefix/$1/bin/$2" ] || micromamba create -q -y -p "$prefix/$1" -c conda-forge "$3"
}

answers() { curl -fs -o /dev/null "$@" "http://$OLLAMA_HOST/api/version"; }

serve() {
    answers && return
    OLLAMA_MAX_LOADED_MODELS=3 OLLAMA_NO_CLOUD=1 setsid ollama serve >"$prefix/ollama.log" 2>&1 </dev/null &
    echo $! >"$pid_file"
    answers --retry 60 --retry-delay 1 --retry-connrefused || { cat "$prefix/ollama.log" >&2; exit 1; }
}

# Ollama's own import names the wrong pre-tokenizer, which splits "(A)" and contractions differently.
convert() { # REPOSITORY GGUF
    local folder blob
    folder=$(mktemp -d "$prefix/import.XXXXXX")
    "$python" - "$1" "$folder/model" <<'PY'
import shutil, sys
from huggingface_hub import snapshot_download

files = snapshot_download(sys.argv[1], allow_patterns=["*.json", "*.txt", "*.safetensors"], ignore_patterns=["*/*"])
shutil.copytree(files, sys.argv[2])
PY
    echo "FROM ./model" >"$folder/Modelfile"
    create smol-import "$folder/Modelfile"
    blob=$(ollama show smol-import --modelfile | sed -n 's/^FROM //p')
    "$python" -m gguf.scripts.gguf_new_metadata --pre-tokenizer smollm "$blob" "$folder/fixed.gguf" 2>>"$prefix/import.log"
    mv "$folder/fixed.gguf" "$2"
    ollama rm smol-import >>"$prefix/import.log" 2>&1
    rm -r "$folder"
}

create() { ollama create "$1" -f "$2" >>"$prefix/import.log" 2>&1 || { tail -n 5 "$prefix/import.log" >&2; exit 1; }; }

import() { # NAME REPOSITORY
    local gguf=$prefix/gguf/$1.gguf modelfile=$prefix/gguf/$1.Modelfile
    [ -f "$gguf" ] || convert "$2" "$gguf"
    ollama show "$1" >/dev/null 2>&1 && return
    printf 'FROM %s\nPARAMETER num_thread 1\n' "./$1.gguf" >"$modelfile"
    if [[ $2 == *-Instruct ]]; then
        cat >>"$modelfile" <<'CHAT'
TEMPLATE """{{- range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
SYSTEM """You are a helpful AI assistant named SmolLM, trained by Hugging Face"""
PARAMETER stop "<|im_start|>"
PARAMETER stop "<|im_end|>"
CHAT
    fi
    create "$1" "$modelfile"
}

install ollama ollama 'ollama=0.24.0=cpu*'
mkdir -p "$prefix/gguf" "$OLLAMA_MODELS"
serve
import smol-135m HuggingFaceTB/SmolLM2-135M-Instruct
import smol-360m HuggingFaceTB/SmolLM2-360M-Instruct
import smol-135m-base HuggingFaceTB/SmolLM2-135M
install llama.cpp llama-server 'llama.cpp=*=cpu*'

# Links, so that nothing else in the conda environments shadows the system's programs.
mkdir -p "$prefix/bin"
ln -sf "$prefix/ollama/bin/ollama" "$prefix/llama.cpp/bin/llama-server" "$prefix/bin/"
printf 'export PATH=%q:"$PATH" BIASTUI_TEST_OLLAMA=%q BIASTUI_TEST_GGUF=%q\n' \
    "$prefix/bin" "$OLLAMA_HOST" "$prefix/gguf/smol-135m.gguf" >"$prefix/env"
echo "Ollama is serving at $OLLAMA_HOST. For the live tests: . $prefix/env"

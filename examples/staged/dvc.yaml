stages:
  prepare:
    cmd: python prepare.py
    deps: ["${raw}"]
    outs: ["${features}"]
  train:
    cmd: python train.py ${features} ${model}
    deps: ["${features}"]
    outs: ["${model}"]

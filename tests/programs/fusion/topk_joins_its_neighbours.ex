# kernels: 1
# traffic: 1.01
# sizes: B=33 E=64 K=8; B=5 E=61 K=20; B=70 E=8 K=2; B=3 E=5000 K=300
dim B = 65536
dim E = 128
dim K = 8
input logits: f32[B, E]
input bias: f32[E]
scores = sigmoid(logits)
top, expert = topk(scores + bias, K)
output expert
output weight = softmax(top)
output margin = top[:, 0] - top[:, -1]

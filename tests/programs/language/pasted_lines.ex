# sizes: S=1; S=33
dynamic dim S = 8
type T = torch.bfloat16
input x: T[2, S, 32]
input weight: T[16, 32]
input bias: T[16]
h = x.view(*x.shape[:-1], -1, 8).transpose(1, 2).to(torch.float32)
hide = torch.ones(S, S, dtype=torch.bool, device=x.device).triu(1)
scores = (h @ h.mT / math.sqrt(h.size(-1))).masked_fill(hide, float("-inf"))
output p = F.softmax(scores, dim=-1).type_as(x)
output top, place = x.max(dim=-1, keepdim=True)
output projected = F.linear(x, weight, bias)

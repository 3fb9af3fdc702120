# Distillation: the divergence of a student's softened tokens from a teacher's.
input student, teacher: bf16[512, 30522]
log_p = log_softmax(f32(teacher) / 2)
log_q = log_softmax(f32(student) / 2)
output loss = 4 * sum(exp(log_p) * (log_p - log_q), axis=-1)

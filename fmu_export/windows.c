/* What compiled code expects of a Windows toolchain's own start-up library, which is not linked. */

int _fltused;

double sin(double), cos(double);
void sincos(double angle, double *sine, double *cosine) { *sine = sin(angle), *cosine = cos(angle); }

/* Touch each page of a frame of rax bytes in turn, since the stack grows only through its guard page. */
__asm__(".text\n"
        ".globl ___chkstk_ms\n"
        "___chkstk_ms:\n"
        "    push %rcx\n"
        "    push %rax\n"
        "    lea 24(%rsp), %rcx\n"
        "    neg %rax\n"
        "    add %rcx, %rax\n" /* the frame's lowest address */
        "1:  sub $4096, %rcx\n"
        "    cmp %rax, %rcx\n"
        "    cmovb %rax, %rcx\n"
        "    test %al, (%rcx)\n"
        "    cmp %rax, %rcx\n"
        "    ja 1b\n"
        "    pop %rax\n"
        "    pop %rcx\n"
        "    ret\n");

# Teaches GNU as the one instruction of SpacemiT's assembler that llama.cpp's code for the K1 has.
.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
.set .Lnumber_of_v\n, \n
.endr

.macro vmadot sums, rows, columns
.insn 4, 0xe200302b | .Lnumber_of_\sums << 7 | .Lnumber_of_\rows << 15 | .Lnumber_of_\columns << 20
.endm

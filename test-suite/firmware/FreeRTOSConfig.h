/* The least that FreeRTOS needs for freertos-queue.c. */
#include <assert.h>

#define configASSERT(condition) assert(condition)
#define configCPU_CLOCK_HZ 16000000
#define configTICK_RATE_HZ 1000
#define configTICK_TYPE_WIDTH_IN_BITS TICK_TYPE_WIDTH_32_BITS
#define configMAX_PRIORITIES 4
#define configMAX_SYSCALL_INTERRUPT_PRIORITY 0x50
#define configMINIMAL_STACK_SIZE 64
#define configTOTAL_HEAP_SIZE 1024
#define configUSE_PREEMPTION 1
#define configUSE_IDLE_HOOK 0
#define configUSE_TICK_HOOK 0
#define configUSE_PORT_OPTIMISED_TASK_SELECTION 0

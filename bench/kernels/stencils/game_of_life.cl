// The board wraps around at its edges.
__kernel void game_of_life(__global const int *board, __global int *next, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    int left = (x + width - 1) % width, right = (x + 1) % width;
    int up = (y + height - 1) % height, down = (y + 1) % height;
    int alive = board[up * width + left] + board[up * width + x] + board[up * width + right] +
                board[y * width + left] + board[y * width + right] +
                board[down * width + left] + board[down * width + x] + board[down * width + right];
    next[y * width + x] = alive == 3 || (alive == 2 && board[y * width + x]);
}

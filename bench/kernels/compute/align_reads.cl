// The best local alignment score of each read against one reference. The reads are interleaved.
#define READ 24

__kernel void align_reads(__global const uchar *reads, __global const uchar *reference, __global int *scores,
                          int length, int gap, int count)
{
    int id = get_global_id(0);
    if (id >= count)
        return;
    int column[READ + 1] = {0}, best = 0;
    for (int j = 0; j < length; j++) {
        int diagonal = 0;
        for (int i = 1; i <= READ; i++) {
            int score = diagonal + (reads[(i - 1) * count + id] == reference[j] ? 2 : -1);
            score = max(max(score, 0), max(column[i], column[i - 1]) - gap);
            diagonal = column[i];
            column[i] = score;
            best = max(best, score);
        }
    }
    scores[id] = best;
}
